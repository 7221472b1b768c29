"""Every estimate beside the truth, and where each goes wrong."""

from aggkde.dashboard.shell import page
from aggkde.dashboard.surfaces_page import show_surfaces

with page("Surfaces", tuning=True) as settings:
    show_surfaces(settings)
