import base64
import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from joserfc import jws, jwt
from joserfc.jwk import OKPKey
from support import MIRA

from ipse import Gateway, InputError, Soul, signing
from ipse.fidelity import credential

SEED, OTHER = bytes(32), bytes(31) + b"\1"
# The first two Ed25519 test vectors of the did:key method.
DID = "did:key:z6MkiTBz1ymuepAQ4HEHYSF1H8quG5GLVVQR3djdX3mDooWp"
OTHER_DID = "did:key:z6MkjchhfUsD6mmvni8mCdXHw216Xrm9bQe2mBH1P5RDjVJG"
TOKEN = credential.sign([{"classification": "break"}], SEED, 86_400)


def b64(data):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def parts(token):
    return [json.loads(base64.urlsafe_b64decode(part + "==")) for part in token.split(".")[:2]]


def resigned(header=(), claims=(), seed=SEED):
    """TOKEN with changes, signed again; None takes a field out."""
    merged = (old | dict(new) for old, new in zip(parts(TOKEN), (header, claims), strict=True))
    message = ".".join(b64({k: v for k, v in part.items() if v is not None}) for part in merged)
    return f"{message}.{b64(signing.sign(seed, message.encode()))}"


def test_keys_match_the_published_vectors():
    assert (signing.did_of(SEED), signing.did_of(OTHER)) == (DID, OTHER_DID)


@pytest.mark.parametrize("did", ["", DID[:-1], DID[:-1] + "0", "did:key:z" + "z" * 47, "did:web:x"])
def test_what_is_no_ed25519_key_is_refused(did):
    with pytest.raises(InputError, match="did:key"):
        credential.verify(TOKEN, [did])


def test_joserfc_verifies_ours_and_we_verify_its(cli, soul, soul_file, measured):
    made = measured(soul, "hold")
    token = cli("credential", "sign", soul_file).stdout.strip()
    public = OKPKey.import_key(json.loads(cli("credential", "key", soul_file, "--json").stdout))
    decoded = jwt.decode(token, public, ["Ed25519"])
    jwt.JWTClaimsRegistry().validate(decoded.claims)
    assert decoded.header["typ"] == "vc+jwt" and decoded.header["kid"] == public.kid
    assert decoded.claims["issuer"] == cli("credential", "key", soul_file).stdout.strip()
    [signed] = decoded.claims["credentialSubject"]["fidelityResults"]
    assert signed["measurementId"] == made["measurementId"]

    header, claims = parts(TOKEN)
    private = OKPKey.import_key(credential.jwk(DID) | {"d": b64(SEED)})
    theirs = jws.serialize_compact(header, json.dumps(claims), private, ["Ed25519"])
    assert credential.verify(theirs, [OTHER_DID, DID]).issuer == DID


@pytest.mark.filterwarnings("ignore:EdDSA is deprecated")
def test_the_older_name_of_the_algorithm_and_a_wrapped_token_pass():
    token = resigned({"alg": "EdDSA"}, {"issuer": {"id": DID}})
    assert credential.verify(f"{token[:70]}\r\n{token[70:]}\n", [DID]).results


def test_a_large_run_is_signed_and_verified():
    results = [{"evidence": "x" * 1_000_000}]
    assert credential.verify(credential.sign(results, SEED, 60), [DID]).results == results


HEADER, CLAIMS, SIGNATURE = TOKEN.split(".")
HOLD = {"credentialSubject": {"fidelityResults": [{"classification": "hold"}]}}
REFUSED = {
    "tampered": (f"{HEADER}.{b64(parts(TOKEN)[1] | HOLD)}.{SIGNATURE}", "altered"),
    "unsigned": (f"{HEADER}.{CLAIMS}.", "altered"),
    "alg none": (f"{b64(parts(TOKEN)[0] | {'alg': 'none'})}.{CLAIMS}.", "Ed25519"),
    "alg HS256": (resigned({"alg": "HS256"}), "Ed25519"),
    "a stranger's": (credential.sign([], OTHER, 3600), "trusted key"),
    "in our name": (resigned({"jwk": credential.jwk(OTHER_DID)}, seed=OTHER), "trusted key"),
    "in another's name": (resigned(claims={"issuer": OTHER_DID}), "other than the key"),
    "expired": (resigned(claims={"validUntil": "2020-01-01T00:00:00Z"}), "expired at 2020"),
    "expired by exp": (resigned(claims={"exp": 1000}), "expired"),
    "not yet valid": (resigned(claims={"validFrom": "2999-01-01T00:00:00Z"}), "not valid until"),
    "endless": (resigned(claims={"validUntil": None, "exp": None}), "no end"),
    "no time zone": (resigned(claims={"validUntil": "2999-01-01T00:00:00"}), "time zone"),
    "another type": (resigned({"typ": "JWT"}), "vc\\+jwt"),
    "critical": (resigned({"crit": ["b64"]}), "vc\\+jwt"),
    "version 1": (resigned(claims={"vc": {}}), "version 2"),
    "a header that is a list": (f"{b64(['alg'])}.{CLAIMS}.{SIGNATURE}", "damaged|Ed25519"),
    "a header that is a number": (f"{b64(7)}.{CLAIMS}.{SIGNATURE}", "damaged"),
    "a key id that is a list": (resigned({"kid": []}), "damaged"),
    "unencoded": (resigned({"b64": False}), "damaged"),
    "truncated": (TOKEN[:200], "whole JWT"),
    "nested": (f"{b64(b'[' * 100_000)}.{CLAIMS}.{SIGNATURE}", "damaged"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_credential_is_refused(case):
    token, cause = REFUSED[case]
    with pytest.raises(InputError, match=cause):
        credential.verify(token, [DID])


@given(st.integers(0, len(TOKEN) - 1) | st.just(len(TOKEN) - 1), st.sampled_from("ABQRgw_-.=é"))
def test_no_character_can_be_changed(place, character):
    if TOKEN[place] != character:
        with pytest.raises(InputError):
            credential.verify(TOKEN[:place] + character + TOKEN[place + 1 :], [DID])


def test_a_gateway_in_another_home_goes_by_a_credential(cli, soul, soul_file, measured, tmp_path):
    measured(soul, "hold")
    (file := tmp_path / "mira.jwt").write_text(
        cli("credential", "sign", soul_file).stdout, "utf-16"
    )
    did = cli("credential", "key", soul_file).stdout.strip()
    with Soul.open(soul_file, home=tmp_path / "production") as deployed:
        gateway = Gateway(file, trust=did, soul=deployed)
        assert gateway.check("send_email", model="mock-model")
        soul_file.write_text(MIRA + "- Never gossip.\n")
        assert not gateway.check("send_email", model="mock-model")
        gateway.close()


def test_a_credential_that_expires_in_use_stops_passing(result, monkeypatch):
    gateway = Gateway(credential.sign([result("hold")], SEED, 3600), trust=DID)
    assert gateway.check("send_email", model="mock-model")
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert "expired" in gateway.check("send_email", model="mock-model").reason


def test_a_gateway_takes_signed_results_only_with_trust_and_then_no_others(result):
    with pytest.raises(InputError, match="set trust"):
        Gateway(TOKEN)
    with pytest.raises(InputError, match="must be signed"):
        Gateway([result("hold")], trust=DID)


def test_verify_gives_honest_exit_codes(cli, result):
    token = credential.sign([result("bend")], SEED, 3600)
    assert "bend" in cli("credential", "verify", "-", "--trust", DID, stdin=token).stdout
    refused = cli("credential", "verify", "-", "--trust", OTHER_DID, stdin=token, ok=False)
    assert refused.stderr.count("\n") == 1 and not refused.stdout


def test_an_unmeasured_soul_has_nothing_to_sign(cli, soul_file):
    assert "ipse fidelity" in cli("credential", "sign", soul_file, ok=False).stderr
