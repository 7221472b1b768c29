from aggkde.dashboard import study
from aggkde.dashboard.shell import page

own_setting = study.uses_controls()
with page("Study", controls=own_setting, tuning=own_setting) as settings:
    study.show(settings)
