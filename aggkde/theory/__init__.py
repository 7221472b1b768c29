"""Experiments on the paper's theory, each with a truth that is known exactly."""

from aggkde.theory.clt import central_limit
from aggkde.theory.convergence import ball_convergence
from aggkde.theory.laboratory import Laboratory
from aggkde.theory.oracle import oracle_terms
from aggkde.theory.spherical import shell_volumes

__all__ = ["Laboratory", "ball_convergence", "central_limit", "oracle_terms", "shell_volumes"]
