"""The method, one idea a step."""

from aggkde.dashboard.lesson_page import show_lesson
from aggkde.dashboard.shell import page

with page("Lesson", hints=False) as settings:
    show_lesson(settings)
