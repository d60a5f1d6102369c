"""The state that panels, tools and shortcuts share."""

from clothsim.app.capture import Capture
from clothsim.app.notices import Notices
from clothsim.app.session import Session
from clothsim.app.timings import Timings
from clothsim.app.tools import GrabTool, Tool
from clothsim.app.view import View
from clothsim.app.worker.survey import Survey
from clothsim.backends.table import BACKENDS
from clothsim.model.loading import builtin_scenes, load_scene
from clothsim.model.scene import Scene


class Workspace:
    """Needs a current GL context."""

    def __init__(self, session: Session, notices: Notices) -> None:
        self.session = session
        self.notices = notices
        self.survey = Survey()
        self.timings = Timings()
        self.view = View(session)
        self.capture = Capture(session, self.view, notices)
        self.tool: Tool = GrabTool(session, self.view)
        self.selected_cloth = 0
        self.panels_shown = True
        self.help_shown = False
        self.quitting = False
        self._first_scene = session.scene

    def scene_names(self) -> list[str]:
        """The scene that the window was opened with, and the built-in ones."""
        return sorted({self._first_scene.name, *builtin_scenes()})

    def open_scene(self, name: str) -> None:
        """Start a scene afresh. The first keeps what the command line set in it."""
        self.open(self._first_scene if name == self._first_scene.name else load_scene(name))

    def open(self, scene: Scene) -> None:
        self.selected_cloth = 0
        self.session.edit(scene)
        self.session.reset()

    def next_scene(self) -> None:
        names = self.scene_names()
        self.open_scene(names[(names.index(self.session.scene.name) + 1) % len(names)])

    def chosen_target(self) -> tuple[str, str]:
        """The backend and device that the user last asked for, running yet or not."""
        source = self.session.incoming or self.session
        return source.backend, source.device

    def next_backend(self) -> None:
        backend, device = self.chosen_target()
        names = list(BACKENDS)
        start = names.index(backend) + 1 if backend in names else 0
        for name in names[start:] + names[:start]:
            if name != backend and (best := self.survey.best_device(name, device)):
                self.session.switch(name, best)
                return
        self.notices.tell("No other backend has been found" + " yet" * (not self.survey.finished))

    def quit(self) -> None:
        self.quitting = True

    def close(self) -> None:
        try:
            self.capture.stop_recording()
        finally:
            self.survey.close()
            self.view.close()
