"""Files and names as people really make them."""

import json
from urllib.request import urlopen

import pytest

from rig.ports import HOST, free_port
from rig.shipper import to_toml
from rig.topics import read_topic

SCHEMA = "Лавка.o'k"
TABLE = '注文 "x", \\%s {0}\'); --\n2'
KEY = "номер \"n\".'1'"
VALUE = "a\\b\tc $1"
SECRET = 'pin, "x" \''


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def pattern(*names):
    return ".".join(names).replace("\\", "\\\\")


def save_as_on_windows(file, text):
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")


def test_files_from_windows_under_a_path_with_spaces_and_accents(pipeline, db):
    db.sql("CREATE TABLE t (id int PRIMARY KEY)")
    folder = pipeline.shipper.directory / "Mes données (2)"
    folder.mkdir()
    settings = pipeline.shipper.settings | {"db.dbname": None, "include": ["clé privée.toml"]}
    save_as_on_windows(folder / "réglages.toml", to_toml(settings | {"script.name": "où.lua"}))
    save_as_on_windows(folder / "clé privée.toml", "[db]\ndbname_file = 'base à lire.txt'\n")
    save_as_on_windows(folder / "base à lire.txt", f"{db.name}\n")
    script = (
        f'function Process()\nreturn {{["{pipeline.topic("t")}"] = 0}}, {{v = [[é\nè]]}}\nend\n'
    )
    save_as_on_windows(folder / "où.lua", script)
    pipeline.shipper.arguments = ["run", "--config", str(folder / "réglages.toml")]

    pipeline.start()
    pipeline.ship("INSERT INTO t VALUES (1)")

    assert pipeline.rows("t") == [{"id": 1, "v": "é\nè"}]


@pytest.mark.parametrize("plugin", ["pgsluice", "pgoutput"])
def test_names_stay_text_in_sql_options_json_labels_and_logs(pipeline, db, plugin):
    table = f"{quoted(SCHEMA)}.{quoted(TABLE)}"
    columns = f"{quoted(KEY)} text PRIMARY KEY, {quoted(VALUE)} int, {quoted(SECRET)} int"
    db.sql(f"CREATE SCHEMA {quoted(SCHEMA)}; CREATE TABLE {table} ({columns})")
    db.sql(f"INSERT INTO {table} VALUES ('it''s', 1, 4711), ('\\', 2, 4711)")
    address, topic = f"{HOST}:{free_port()}", f"{pipeline.name}.all"
    pipeline.start(
        {
            "slot.plugin": plugin,
            "slot.publication": 'Все "мои", o\'k',
            "snapshot.mode": "initial",
            "snapshot.max_chunk_rows": 1,
            "tables.include": [pattern(SCHEMA, TABLE)],
            "tables.exclude_columns": [pattern(SCHEMA, TABLE, SECRET)],
            "events.routes": [f".* -> {topic}"],
            "http.listen": address,
        }
    )
    pipeline.shipper.wait_for(lambda: len(read_topic(pipeline.kafka, topic)) == 2, "the copy")
    pipeline.ship(f"INSERT INTO {table} VALUES ('new', 3, 4711)")

    values = [record.value for record in read_topic(pipeline.kafka, topic)]
    assert [value["after"] for value in values] == [
        {KEY: "\\", VALUE: 2},
        {KEY: "it's", VALUE: 1},
        {KEY: "new", VALUE: 3},
    ]
    assert {(v["source"]["schema"], v["source"]["table"]) for v in values} == {(SCHEMA, TABLE)}

    def page(path):
        with urlopen(f"http://{address}/{path}") as answer:
            return answer.read().decode()

    label = TABLE.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    pipeline.shipper.wait_for(lambda: f'{label}"' in page("metrics"), "the table's label")
    assert json.loads(page("status"))
    log = pipeline.shipper.log()
    assert "注文" in log
    assert all(
        line.startswith(("20", "  hint: ")) and "Z " in line[:30] for line in log.splitlines()
    )
