"""`notify`."""

from typing import Annotated

from typer import Option

from rumorwatch.cli import options
from rumorwatch.cli.terminal import show_logs, until_stopped
from rumorwatch.core.records import MAX_PAGES_PER_DAY, PageLimit


def notify(
    broker: options.Broker,
    alertmanager: Annotated[
        str,
        Option(
            envvar="RUMORWATCH_ALERTMANAGER",
            help="Alertmanager's address, or each member's with commas between.",
            metavar="URL",
        ),
    ],
    console_url: Annotated[
        str,
        Option(envvar="RUMORWATCH_CONSOLE_URL", help="Where alerts link to.", metavar="URL"),
    ] = f"http://127.0.0.1:{options.CONSOLE_PORT}",
    pages_per_day: Annotated[
        int,
        Option(
            envvar="RUMORWATCH_PAGES_PER_DAY",
            min=0,
            max=MAX_PAGES_PER_DAY,
            help="The most stories that page in 24 hours. The rest wait in the console.",
        ),
    ] = PageLimit().pages_per_day,
    firing_for: Annotated[
        float,
        Option(
            envvar="RUMORWATCH_FIRING_FOR",
            min=1,
            max=90 * 86_400,
            help="Seconds until a page with no verdict ends.",
        ),
    ] = 86_400,
    refresh: Annotated[
        float,
        Option(
            envvar="RUMORWATCH_REFRESH", min=1, help="Seconds between repeats of what is firing."
        ),
    ] = 60,
    app: options.App = "rumorwatch",
    host: Annotated[
        str, Option(envvar="RUMORWATCH_HOST", help="Where /metrics and /health listen.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(envvar="RUMORWATCH_NOTIFY_PORT", min=0, max=65_535, help="Their port.")
    ] = 9469,
) -> None:
    """Page about the top stories through Alertmanager, and keep each firing until its verdict."""
    from rumorwatch.notify.alertmanager import Alertmanagers
    from rumorwatch.notify.service import NotifySettings, run_notifier
    from rumorwatch.stream.kafka.cluster import Cluster

    show_logs(service=True)
    receivers = Alertmanagers(alertmanager, app, console_url)
    with until_stopped():
        run_notifier(
            Cluster(broker, app),
            receivers,
            NotifySettings(firing_for, refresh, pages_per_day, host, port),
        )
