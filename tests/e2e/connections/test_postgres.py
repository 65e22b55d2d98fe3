"""TLS, SCRAM and client certificates to PostgreSQL."""

from rig.pipeline import Pipeline
from rig.shipper import ExitCode

RULES = """\
host all postgres 127.0.0.1/32 trust
hostssl all by_password 127.0.0.1/32 scram-sha-256
hostssl all by_certificate 127.0.0.1/32 cert
"""


def test_server_is_verified_and_both_logins_work(
    sandbox, new_postgres, name, kafka, redis, authority, stranger, assert_ships
):
    certificate = authority.issue_for_postgres()
    server = new_postgres(
        {
            "ssl": "on",
            "ssl_cert_file": str(certificate.file),
            "ssl_key_file": str(certificate.key),
            "ssl_ca_file": str(authority.own.file),
        }
    )
    server.stop()
    (server.data_directory / "pg_hba.conf").write_text(RULES)
    server.start()
    pipeline = Pipeline(sandbox, name, server.create_database(name), kafka, redis)
    pipeline.db.sql("CREATE ROLE by_password LOGIN REPLICATION PASSWORD 'pä ss''word'")
    pipeline.db.sql("CREATE ROLE by_certificate LOGIN REPLICATION")
    (pipeline.shipper.directory / "secret").write_text("pä ss'word\n")
    pipeline.configure({"db.user": "by_password", "db.password_file": "secret"})

    def refusal(settings):
        return pipeline.refusal(ExitCode.CONFIGURATION, settings)

    assert "verify failed" in refusal({"db.sslrootcert": str(stranger.own.file)})
    assert "absent.crt" in refusal({"db.sslrootcert": "absent.crt"})
    pipeline.configure({"db.sslrootcert": str(authority.own.file)})
    assert "does not match host name" in refusal({"db.host": "localhost"})
    assert_ships(pipeline, {"db.host": "127.0.0.1"})

    assert "certificate" in refusal({"db.user": "by_certificate", "db.password_file": None})
    ours = authority.issue("by_certificate")
    assert_ships(pipeline, {"db.sslcert": str(ours.file), "db.sslkey": str(ours.key)})


def test_naming_an_authority_rules_out_plain_text(pipeline, authority):
    settings = {"db.sslrootcert": str(authority.own.file)}

    assert "does not support SSL" in pipeline.refusal(ExitCode.CONFIGURATION, settings)
