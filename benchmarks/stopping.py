"""End a study with its search, where a benchmark has no use for the verdict."""

from phasewright.studies import Watcher

FINISHING = "choosing finalists"


class SearchOnly(Watcher):
    def stage(self, program: str, activity: str) -> None:
        if activity == FINISHING:
            raise KeyboardInterrupt
