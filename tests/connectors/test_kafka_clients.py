import logging
import ssl

import pytest
import trustme

from tests.connectors.samples import post
from tests.connectors.secure_proxy import PASSWORD, USER, SecureProxy
from tests.connectors.store import settings_for
from upswell_connectors import kafka_clients
from upswell_connectors.errors import InputError
from upswell_connectors.kafka import produce


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return authority


def serving(authority, name="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    return context


def sasl(mechanism, password=PASSWORD):
    return {"sasl_mechanism": mechanism, "sasl_username": USER, "sasl_password": password}


def round_trip(broker, store, tls, mechanism, **security):
    topic = broker.create_topic()
    with SecureProxy(broker.port, tls, mechanism) as proxy:
        settings = settings_for(proxy, topic, **security)
        produce(settings, topic, [post(1)])
        source = store.open(settings)
        store.catch_up(source)
        source.close()
    return store.ids


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_sasl_over_tls(own_broker, store, authority, tmp_path, mechanism):
    security = {"security_protocol": "SASL_SSL", "ssl_cafile": tmp_path / "ca.pem"}
    tls = serving(authority)
    assert round_trip(own_broker, store, tls, mechanism, **security, **sasl(mechanism)) == ["p1"]


def test_tls_with_a_client_certificate(own_broker, store, authority, tmp_path):
    tls = serving(authority)
    tls.verify_mode = ssl.CERT_REQUIRED
    authority.configure_trust(tls)
    authority.issue_cert("monitor").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "me.pem"
    )
    files = {"ssl_cafile": tmp_path / "ca.pem", "ssl_certfile": tmp_path / "me.pem"}
    assert round_trip(own_broker, store, tls, None, security_protocol="SSL", **files) == ["p1"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("password", "SaslAuthenticationFailed"), ("issuer", "certificate"), ("name", "mismatch")],
)
def test_a_refused_connection_names_its_cause_and_no_secret(
    own_broker, store, authority, tmp_path, caplog, monkeypatch, fault, cause
):
    monkeypatch.setattr(kafka_clients, "CONNECT_TIMEOUT_MS", 700)
    caplog.set_level(logging.INFO)
    issuer = trustme.CA() if fault == "issuer" else authority
    tls = serving(issuer, "broker.test" if fault == "name" else "127.0.0.1")
    password = "wrong-horse" if fault == "password" else PASSWORD
    security = {"security_protocol": "SASL_SSL", "ssl_cafile": tmp_path / "ca.pem"}
    with SecureProxy(own_broker.port, tls, "PLAIN") as proxy:
        settings = settings_for(proxy, "posts", **security, **sasl("PLAIN", password))
        source = store.open(settings)
        store.read_until(lambda: cause in source.problem, source)
    assert not source.reachable
    assert password not in source.problem + caplog.text + repr(settings)


def test_a_missing_certificate_file_names_its_setting(broker, store, tmp_path):
    settings = settings_for(broker, "posts", security_protocol="SSL", ssl_cafile=tmp_path / "no")
    with pytest.raises(InputError, match=r"kafka\.ssl_cafile"):
        store.open(settings)
