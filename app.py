"""The first page: the ball B(ε,x), following the pointer."""

from aggkde.dashboard.ball_page import show_ball_page
from aggkde.dashboard.shell import page

with page("Live ball") as settings:
    show_ball_page(settings)
