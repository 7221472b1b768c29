from aggkde.dashboard import data
from aggkde.dashboard.shell import page

with page("Your data", controls=False):
    data.show()
