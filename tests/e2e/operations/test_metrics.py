"""The metrics, and the rules, dashboard and manual that rely on them."""

import json
import re

from rig import paths
from rig.operator import Pages, pgsluice
from rig.pipeline import Pipeline
from rig.process import run_tool

MONITORING = paths.CHECKOUT / "packaging/monitoring"
ALERTS = (MONITORING / "alerts.yml").read_text()
DASHBOARD = (MONITORING / "dashboard.json").read_text()
MANUAL = (paths.CHECKOUT / "docs/monitoring.md").read_text()


def promtool(*arguments, stdin=""):
    return run_tool([paths.built(paths.PROMTOOL, "promtool"), *arguments], stdin=stdin)


def metric_names(text):
    names = re.findall(r"\bpgsluice_\w+", text)
    return {re.sub(r"_(bucket|sum|count)$", "", name) for name in names}


def test_rows_are_counted_and_every_metric_in_use_is_served(
    new_postgres, sandbox, name, kafka, redis
):
    db = new_postgres({"max_slot_wal_keep_size": "1GB"}).database()
    db.sql("""CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE excluded (id int);
              CREATE TABLE "é ""x\\" (id int PRIMARY KEY); CREATE TABLE zz (id int PRIMARY KEY);
              INSERT INTO t VALUES (1), (2); INSERT INTO zz SELECT generate_series(1, 10000)""")
    pipeline = Pipeline(sandbox, name, db, kafka, redis)
    pages = Pages(pipeline.shipper)
    pipeline.start_script(
        """if table == "public.t" and fields.id == 13 then error("unlucky") end
           if table ~= "public.t" or fields.id ~= 14 then return {[topic] = -1} end""",
        {
            "snapshot.mode": "initial",
            "snapshot.max_rows_per_second": 10,
            "tables.exclude": ["public.excluded"],
            "dead_letter.topic": f"{name}.dead",
        },
    )
    pipeline.shipper.wait_for(lambda: "copying public.zz" in pipeline.shipper.log(), "the copy")
    pipeline.ship(
        """INSERT INTO t VALUES (3), (4), (13), (14); UPDATE t SET id = id WHERE id < 4;
           DELETE FROM t WHERE id = 1; INSERT INTO excluded VALUES (1), (2);
           INSERT INTO "é ""x\\" VALUES (1)"""
    )
    expected = {
        'pgsluice_rows_total{table="public.t",operation="snapshot"}': 2,
        'pgsluice_rows_total{table="public.t",operation="insert"}': 4,
        'pgsluice_rows_total{table="public.t",operation="update"}': 3,
        'pgsluice_rows_total{table="public.t",operation="delete"}': 1,
        'pgsluice_rows_total{table="public.é \\"x\\\\",operation="insert"}': 1,
        'pgsluice_left_out_total{reason="filtered"}': 2,
        'pgsluice_left_out_total{reason="skipped_by_script"}': 1,
        "pgsluice_dead_letters_total": 1,
        'pgsluice_state{state="streaming"}': 1,
        'pgsluice_commit_to_ack_seconds_bucket{le="60"}': 9,
    }
    pipeline.shipper.wait_for(
        lambda: pages.metrics()["pgsluice_commit_to_ack_seconds_count"] == 9, "the receipts"
    )
    metrics, page = pages.metrics(), pages.get("/metrics")[1]

    assert {series: metrics.get(series) for series in expected} == expected
    kept = metrics["pgsluice_wal_headroom_bytes"] + metrics["pgsluice_retained_wal_bytes"]
    assert abs(kept - 2**30) <= 2**25
    promtool("check", "metrics", stdin=page)
    assert metric_names(ALERTS + DASHBOARD) <= metric_names(page) == metric_names(MANUAL)
    assert [pages.get("/")[0], pages.get("/metrics", "POST")[0]] == [404, 405]
    db.close()


def test_tables_past_the_first_200_share_a_label(pipeline, db):
    db.sql("; ".join(f"CREATE TABLE t{i} (id int PRIMARY KEY)" for i in range(230)))
    pages = Pages(pipeline.shipper)
    pipeline.start_script("return {[topic] = 0}")
    pipeline.ship("; ".join(f"INSERT INTO t{i} VALUES (1)" for i in range(230)))
    pipeline.shipper.wait_for(lambda: pages.metrics()["pgsluice_changes_total"] == 230, "the count")
    rows = {k: v for k, v in pages.metrics().items() if k.startswith("pgsluice_rows_total")}

    assert len(rows) == 201
    assert rows['pgsluice_rows_total{table="(other)",operation="insert"}'] == 30


def test_each_alert_fires_for_its_own_fault_alone_and_has_its_section(tmp_path):
    state = 'pgsluice_state{{slot="s",instance="{}",state="{}"}}'.format
    well = {
        'up{job="pgsluice"}': "1+0x60",
        state("a", "streaming"): "1+0x60",
        state("b", "standby"): "1+0x60",
        "pgsluice_healthy": "1+0x60",
        "pgsluice_lag_seconds": "0+0x60",
        "pgsluice_retained_wal_bytes": "1e8+0x60",
        "pgsluice_wal_headroom_bytes": "5e10+0x60",
        "pgsluice_retries_total": "3+0x60",
        "pgsluice_dead_letters_total": "3+0x60",
        "pgsluice_unfinished_copies": "1+0x60",
        "pgsluice_copied_rows_total": "0+9x60",
    }
    faults = {
        "PgsluiceDown": {'up{job="pgsluice"}': "0+0x60"},
        "PgsluiceStalled": {"pgsluice_healthy": "0+0x60", "pgsluice_retries_total": "0+12x60"},
        "PgsluiceOnlyStandbys": {state("a", "streaming"): "0+0x60"},
        "PgsluiceSlotAtRisk": {"pgsluice_wal_headroom_bytes": "1e7+0x60"},
        "PgsluiceRetainsWal": {"pgsluice_retained_wal_bytes": "2e10+0x60"},
        "PgsluiceLagging": {"pgsluice_lag_seconds": "0+30x60"},
        "PgsluiceReconnecting": {"pgsluice_retries_total": "0+1x60"},
        "PgsluiceDeadLetters": {"pgsluice_dead_letters_total": "0+1x60"},
        "PgsluiceCopyStuck": {"pgsluice_copied_rows_total": "9+0x60"},
    }

    def case(changes, firing):
        samples = [{"labels": f'{{alertname="{alert}"}}', "value": 1} for alert in firing]
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        return {
            "interval": "1m",
            "input_series": [{"series": k, "values": v} for k, v in (well | changes).items()],
            "promql_expr_test": [{"expr": query, "eval_time": "50m", "exp_samples": samples}],
        }

    cases = [case({}, []), *(case(changes, [alert]) for alert, changes in faults.items())]
    file = tmp_path / "cases.yml"
    file.write_text(json.dumps({"rule_files": [str(MONITORING / "alerts.yml")], "tests": cases}))

    promtool("check", "rules", MONITORING / "alerts.yml")
    promtool("test", "rules", file)
    assert re.findall(r"alert: (\w+)", ALERTS) == re.findall(r"### (\w+)", MANUAL) == list(faults)


def test_the_dashboards_queries_are_valid(tmp_path):
    queries = [t["expr"] for panel in json.loads(DASHBOARD)["panels"] for t in panel["targets"]]
    rules = [
        {"record": f"query{i}", "expr": query.replace("$__rate_interval", "1m")}
        for i, query in enumerate(queries)
    ]
    file = tmp_path / "queries.yml"
    file.write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))

    assert f"{len(queries)} rules found" in promtool("check", "rules", file)


def test_the_manual_has_every_command_and_option():
    page = (paths.CHECKOUT / "docs/commands.md").read_text()
    listing = pgsluice("--help").stdout.partition("Subcommands:")[2]
    commands = re.findall(r"^  ([a-z-]+) ", listing, re.M)
    sections = dict(re.findall(r"^## `([a-z-]+).*?\n(.*?)(?=^## |\Z)", page, re.M | re.S))

    assert sorted(sections) == sorted(commands)
    for name in commands:
        options = set(re.findall(r"^  (--[a-z-]+)", pgsluice(name, "--help").stdout, re.M))
        assert [option for option in options if option not in sections[name]] == []
