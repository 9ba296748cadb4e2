"""Takes entries through the steps that are on, in such a way that one bad entry holds up no other."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from feedweir.enrichment.decide import combine
from feedweir.enrichment.step_seam import EnrichmentStep, Findings, Step, Subject
from feedweir.errors import BackendError
from feedweir.model.metrics import Metric
from feedweir.parsing.html.text import html_to_text
from feedweir.parsing.language import language_of
from feedweir.ports import Context
from feedweir.store.entries import StoredEntry

log = logging.getLogger(__name__)


def subject_of(entry: StoredEntry) -> Subject:
    article = entry.article
    text = html_to_text(article.content) or html_to_text(article.summary) or ""
    return Subject(entry, text, language_of(article))


@contextmanager
def passing_over(ctx: Context, what: str) -> Iterator[None]:
    """Log a failure that trying again would only repeat, and go on."""
    try:
        yield
    except (BackendError, OSError):
        raise
    except Exception:
        log.exception("enrichment failed at %s, and goes on without it", what)
        ctx.metrics.record(Metric.JOB_FAILURES)


class Steps:
    """The steps of one time slice. Each is loaded when it first has an entry to examine."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._loaded: dict[str, Step] = {}

    def examine(self, subjects: Sequence[Subject], *, edits: bool = False) -> list[Findings]:
        """Return all the steps' findings for each subject, once the steps have saved what they must remember."""
        found = [Findings()] * len(subjects)
        for line in self._ctx.registry.of(EnrichmentStep).values():
            if subjects and (line.reads_edits or not edits) and line.is_on.load()(self._ctx):
                found = [combine(*pair) for pair in zip(found, self._take(line, subjects), strict=True)]
                self._step(line).save()
        return found

    def _take(self, line: EnrichmentStep, subjects: Sequence[Subject]) -> Sequence[Findings]:
        """Take the subjects through one step together, or one by one if that fails."""
        step = self._step(line)
        with passing_over(self._ctx, f"the {line.name} of a whole batch"):
            return step.examine(subjects)
        del self._loaded[line.name]  # It may remember half of the batch.
        return [self._take_alone(line, subject) for subject in subjects]

    def _take_alone(self, line: EnrichmentStep, subject: Subject) -> Findings:
        step = self._step(line)
        with passing_over(self._ctx, f"the {line.name} of entry {subject.entry.uid}"):
            return step.examine([subject])[0]
        return Findings()

    def _step(self, line: EnrichmentStep) -> Step:
        if line.name not in self._loaded:
            self._loaded[line.name] = line.step.load()(self._ctx)
        return self._loaded[line.name]
