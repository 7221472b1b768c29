from aggkde.dashboard import theory
from aggkde.dashboard.shell import page

with page("Theory", controls=False) as settings:
    theory.show(settings.seed)
