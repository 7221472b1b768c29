"""The first page: the ball B(ε,x), following the pointer."""

from aggkde.dashboard.ball_page import show_ball_page
from aggkde.dashboard.shell import quick_page

quick_page("Live ball", show_ball_page)
