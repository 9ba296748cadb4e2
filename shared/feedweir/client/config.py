"""`client.config`: the settings that are stored for a whole store or stack."""

from datetime import timedelta

from feedweir.client.base import Api
from feedweir.client.results import Setting
from feedweir.jobs import dispatcher, recurring
from feedweir.poll.replan import replan_feeds
from feedweir.scheduling.decide import TIMING_SETTINGS
from feedweir.settings import SPECS, Scope, mask_setting, validate_settings
from feedweir.store import config, secrets

_REPLAN_SECONDS = 5  # Feeds are rescheduled in this process for this long, and a job does the rest.


class ConfigApi(Api):
    """The settings of the store or the stack."""

    def set(self, name: str, value: object) -> Setting:
        """Store a setting. Running workers start to use it within a minute."""
        texts = validate_settings({name: value}, Scope.STORE)
        self._backend.fresh_context().settings.given(texts).check_bounds(texts)
        return self._write(name, secrets.seal_proxy(self._backend.base.secrets, texts)[name])

    def unset(self, name: str) -> Setting:
        """Remove a stored setting, so that the environment's value or the default applies again."""
        validate_settings({name: SPECS[name].default if name in SPECS else ""}, Scope.STORE)
        base = self._backend.base
        stored = config.read(base.table)
        if name in stored:
            base.settings.given({other: text for other, text in stored.items() if other != name}).check_bounds([name])
        return self._write(name, None)

    def refresh(self) -> None:
        """Take up now what other processes have changed in the settings, the blocks and the hosts' budgets.

        Without this, a client that stays open takes them up within a minute.
        """
        self._backend.fresh_context()

    def list(self) -> tuple[Setting, ...]:
        """Return every setting, with its value and where that came from."""
        layers = {
            "stored": config.read(self._backend.base.table),
            "environment": self._backend.environment,
            "default": {name: spec.default for name, spec in SPECS.items()},
        }
        sources = {name: next(source for source in layers if name in layers[source]) for name in SPECS}
        return tuple(
            Setting(
                name=name,
                value=mask_setting(name, layers[source][name]),
                source=source,
                scope=SPECS[name].scope.value,
                description=SPECS[name].help,
            )
            for name, source in sources.items()
        )

    def _write(self, name: str, text: str | None) -> Setting:
        # A proxy's old password is kept: workers go on using it for a minute, and may not have read it yet.
        config.write(self._backend.base.table, {name: text})
        self._backend.reload()
        ctx = self._backend.context()
        seen_by_workers_at = ctx.clock.now() + timedelta(seconds=self._backend.config_ttl)
        recurring.wake_for_setting(ctx, name, seen_by_workers_at)
        if name in TIMING_SETTINGS:
            dispatcher.replan_all(ctx, seen_by_workers_at)
            replan_feeds(ctx, None, until=ctx.clock.time() + _REPLAN_SECONDS)
        return next(setting for setting in self.list() if setting.name == name)
