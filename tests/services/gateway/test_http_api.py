"""The JSON API of a real gateway."""

import base64
import csv
import io
import json
import os
import socket
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from http.client import HTTPConnection

import httpx
import openpyxl
import psutil
import pytest
from structlog.testing import capture_logs

from localcluster.servers import NOBODY
from tests.support import web
from tests.support.gateway import FIELDS, PATIENCE
from tests.support.models import write_tiny_forecaster
from tests.support.readers import pdf_bytes
from tests.support.studies import NCT_ID
from trialcast import Proposal
from trialcast.models.forecaster.forecaster import Forecaster
from trialcast.spreadsheets.answers import ROWS_AT_A_TIME
from trialcast_services.gateway.http.neighbours import is_another_user
from trialcast_services.gateway.http.tables import MAX_TABLE_ROWS
from trialcast_services.gateway.memory import MAX_MESSAGE_BYTES

HEADER = b"intervention,comparator,outcome\n"
ROW = b"aspirin,placebo,pain score\n"
TOKEN = "an-invented-token-for-tests"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with web.running_site(tmp_path_factory.mktemp("site")) as site:
        yield site


def client(url):
    return httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False)


@pytest.fixture(scope="module")
def api(site):
    with client(site.url) as api:
        yield api


def encoded(content):
    return base64.b64encode(content).decode()


def upload(api, content, **options):
    return api.post("/v1/forecast/table", content=content, params=options)


def lines(response):
    return [json.loads(line) for line in response.text.splitlines()]


@pytest.fixture
def before_forecasting(monkeypatch):
    """Takes a function to run before each of the model's batches, but for a gateway's probe."""
    real = Forecaster.forecast

    def install(action):
        def forecast(self, proposals, timeout=None, *earlier):
            if timeout is not None:
                action()
            return real(self, proposals, timeout, *earlier)

        monkeypatch.setattr(Forecaster, "forecast", forecast)

    return install


def test_a_forecast_is_the_models_own_with_citations(site, api):
    model = Forecaster(site.backends.model_store.folder(site.version))
    alone = asdict(model.forecast([Proposal(**web.CITED, sample_size=1200, phase="3")])[0])
    typed = web.CITED | {"sample_size": "1,200", "phase": "Phase III"}
    cited = api.post("/v1/forecast", json=typed).json()
    assert cited["prior"] == pytest.approx(alone["prior"])
    assert cited["p_lower"] > alone["p_lower"]
    plain = api.post("/v1/forecast", json=typed | {"cite": False}).json()
    assert plain == cited | {"evidence": [], "evidence_note": plain["evidence_note"]}
    [citation] = cited["evidence"]
    assert (citation["pmid"], citation["direction"]) == ("1", "lower")


def test_a_bad_row_of_a_batch_gets_its_error_in_place(api):
    proposals = [FIELDS | {"outcome": "?"}, FIELDS]
    bad, good = api.post("/v1/forecast/batch", json={"proposals": proposals}).json()["rows"]
    assert (bad["forecast"], bad["error"][:16]) == (None, "outcome is empty")
    assert good == {"forecast": api.post("/v1/forecast", json=FIELDS).json(), "error": None}


@pytest.mark.parametrize(
    ("path", "body", "status", "detail"),
    [
        ("forecast", {"intervention": "a", "comparator": "b"}, 400, "outcome: Field required"),
        ("forecast", FIELDS | {"populaton": "adults"}, 400, "populaton: Extra"),
        ("forecast", FIELDS | {"outcome": 3}, 400, "outcome: Input should be a valid string"),
        ("forecast", FIELDS | {"outcome": "x" * 2001}, 400, "the limit is 2,000"),
        ("forecast", FIELDS | {"outcome": "pain \ud800"}, 400, "outcome"),
        ("forecast", FIELDS | {"model_version": "absent"}, 404, "no model version absent"),
        ("forecast/batch", {"proposals": [FIELDS] * 257}, 400, "at most 256"),
        ("forecast/study", {}, 400, "exactly one of nct_id, content"),
        ("forecast/study", {"nct_id": "NCT00000404"}, 404, "has no study NCT00000404"),
        ("forecast/study", {"content": encoded(b"[]")}, 400, "holds 0 studies"),
        ("read", {"text": "a", "article_id": "1", "questions": [FIELDS]}, 400, "exactly one"),
        ("read", {"text": "", "questions": [FIELDS]}, 400, "no text to read"),
        ("read", {"content": "a", "questions": [FIELDS]}, 400, "content: Base64"),
        ("read", {"text": "a", "questions": [FIELDS | {"outcome": ""}]}, 400, "questions.0: outc"),
        ("search", {"text": "pain", "before": "May"}, 400, "before must be a date"),
    ],
)
def test_a_bad_request_is_told_its_fault(api, path, body, status, detail):
    headers = {"Content-Type": "application/json"}
    answer = api.post(f"/v1/{path}", content=json.dumps(body), headers=headers)
    assert answer.status_code == status
    assert detail in answer.json()["detail"]


@pytest.mark.parametrize("kind", ["application/json", "application/x-www-form-urlencoded"])
def test_a_body_that_is_not_json_is_told_so(api, kind):
    answer = api.post("/v1/forecast", content=b"outcome=pain", headers={"Content-Type": kind})
    assert "must be JSON" in answer.json()["detail"]


def test_a_study_by_number_is_its_saved_record(api):
    fetched = api.post("/v1/forecast/study", json={"nct_id": NCT_ID}).json()
    assert fetched == api.post("/v1/forecast/study", json={"content": encoded(web.RECORD)}).json()
    assert [row["intervention_arm"] for row in fetched["rows"]] == ["Arm A"] * 2 + ["Arm C"] * 2
    last = fetched["rows"][-1]
    assert last["forecast"] == api.post("/v1/forecast", json=last["proposal"]).json()


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("PMCID: PMC123", "PMC123"),
        ("pmc 123.", "PMC123"),
        ("https://www.ncbi.nlm.nih.gov/pmc/articles/PMC123/pdf/a.pdf", "PMC123"),
        ("pmc.ncbi.nlm.nih.gov/articles/PMC123#sec2", "PMC123"),
        ("https://pubmed.ncbi.nlm.nih.gov/123/?from=x", "123"),
        ("PMID:123", "123"),
    ],
)
def test_an_id_is_taken_as_it_is_cited_or_linked(api, typed, number):
    answer = api.post("/v1/read", json={"article_id": typed})
    assert answer.status_code == 404
    assert f" {number}" in answer.json()["detail"]


def test_a_failure_of_ncbi_says_what_to_do(site, api, monkeypatch):
    monkeypatch.setattr(site.remote, "down", True)
    hurried = site.backends.settings.model_copy(update={"ncbi_patience_seconds": 0})
    monkeypatch.setattr(site.backends, "settings", hurried)
    answer = api.post("/v1/read", json={"article_id": web.PMID})
    assert answer.status_code == 503
    assert "give the report's text or file instead" in answer.json()["detail"]


def test_a_ledger_is_its_tokens_own_and_closed_to_strangers(site):
    def call(url, method="GET", token="", **options):
        headers = {"Authorization": f"Bearer {token * 24}"} if token else {}
        return httpx.request(
            method,
            f"{url}/v1/ledger",
            headers=headers,
            timeout=PATIENCE,
            trust_env=False,
            **options,
        )

    with web.another_gateway(site, tokens=f"a:{'a' * 24},b:{'b' * 24}") as url:
        assert call(url, "POST", "a", json=FIELDS).json()["proposal"]["outcome"] == "pain score"
        assert [len(call(url, token=one).json()["forecasts"]) for one in "ab"] == [1, 0]
    with web.another_gateway(site, allow_anonymous=True) as url:
        assert "ledger is closed" in call(url).json()["detail"]
    with web.another_gateway(site, allow_anonymous=True, shared_ledger=True) as url:
        assert len(call(url).json()["forecasts"]) == 1


@pytest.fixture(params=["as on Linux", "as elsewhere"])
def each_way_to_know_a_caller(request, monkeypatch):
    monkeypatch.setattr(psutil, "LINUX", request.param == "as on Linux")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
@pytest.mark.usefixtures("each_way_to_know_a_caller")
def test_another_user_of_the_machine_cannot_open_the_ledger(api):
    port = api.base_url.port
    with socket.create_connection(("127.0.0.1", port)) as owners:
        posing = f"X-Forwarded-For: 127.0.0.1:{owners.getsockname()[1]}"
        request = f"GET /v1/ledger HTTP/1.0\r\nHost: localhost\r\n{posing}\r\n\r\n"
        ask = [
            "bash",
            "-c",
            f'exec 3<>/dev/tcp/127.0.0.1/{port}; printf "$0" >&3; cat <&3',
            request,
        ]
        assert b"another user" in subprocess.check_output(ask, user=NOBODY, cwd="/")
        assert b'"forecasts"' in subprocess.check_output(ask)


@pytest.mark.usefixtures("each_way_to_know_a_caller")
def test_a_caller_who_has_hung_up_is_not_taken_for_the_gateways_own_user():
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()) as caller:
            ports = caller.getsockname()[1], server.getsockname()[1]
            assert not is_another_user(*ports)
        assert is_another_user(*ports)


def test_a_path_is_never_opened(api, tmp_path):
    (path := tmp_path / "file").write_bytes(web.RECORD)
    assert api.post("/v1/forecast/study", json={"nct_id": str(path)}).status_code == 400
    report = {"article_id": str(path), "questions": [FIELDS]}
    assert api.post("/v1/read", json=report).status_code == 400


@pytest.mark.parametrize(
    "report",
    [{"text": web.REPORT}, {"content": encoded(pdf_bytes([web.REPORT]))}, {"article_id": web.PMID}],
    ids=list,
)
def test_a_reading_quotes_one_of_the_reports_sentences(api, report):
    answer = api.post("/v1/read", json=report | {"questions": [web.QUESTION]}).json()
    assert answer["readings"][0]["quote"] == web.QUOTE
    assert [one["text"] for one in answer["sentences"]].count(web.QUOTE) == 1


def test_search_and_status_describe_the_corpus(site, api):
    [finding] = api.post("/v1/search", json={"text": "sleep"}).json()["findings"]
    assert finding["pmid"] == "2"
    status = api.get("/v1/status").json()
    assert (status["articles"], status["examples"], status["lag"]) == (2, 2, 0)
    assert (status["model_version"], status["hit_rates"]) == (site.version, web.HIT_RATES)
    assert {one["name"] for one in status["models"] if one["live"]} == {"default", "reader"}


def test_a_table_comes_back_with_its_own_columns_and_no_formula(api):
    content = b"Note;Treatment;Control;Endpoint\n=1+1;aspirin;placebo;pain score\nx;aspirin;;pain\n"
    answer = upload(api, content)
    assert (answer.headers["X-Rows"], answer.headers["X-Failed-Rows"]) == ("2", "1")
    header, good, bad = openpyxl.load_workbook(io.BytesIO(answer.content)).active.rows
    assert [cell.value for cell in header[:5]] == "Note Treatment Control Endpoint result".split()
    assert (good[0].value, good[0].data_type) == ("=1+1", "s")
    assert good[5].value == pytest.approx(api.post("/v1/forecast", json=FIELDS).json()["p_lower"])
    assert bad[-1].value.startswith("line 3: comparator is empty")


def test_progress_ends_with_the_same_file(api):
    content, rows = HEADER + ROW * (ROWS_AT_A_TIME + 1), ROWS_AT_A_TIME + 1
    options = {"format": "csv", "cite": False}
    *progress, last = lines(upload(api, content, progress=True, **options))
    assert progress == [{"done": 0, "rows": rows}, {"done": ROWS_AT_A_TIME, "rows": rows}]
    assert base64.b64decode(last["content"]) == upload(api, content, **options).content


def test_one_version_answers_a_file_through_a_promotion(
    site, api, before_forecasting, wait_until, tmp_path
):
    model_store = site.backends.model_store
    newer = model_store.register(write_tiny_forecaster(tmp_path / "newer", seed=5)).version

    def wait_for(version):
        wait_until(lambda: api.get("/v1/status").json()["model_version"] == version, version)

    def promote():
        if model_store.live().version != newer:
            model_store.promote(newer)
            wait_for(newer)

    before_forecasting(promote)
    try:
        answer = upload(api, HEADER + ROW * (ROWS_AT_A_TIME + 1), format="csv", cite=False)
        assert model_store.live().version == newer
    finally:
        model_store.rollback()
        wait_for(site.version)
    assert {row["model_version"] for row in csv.DictReader(answer.iter_lines())} == {site.version}


@pytest.mark.parametrize("progress", [False, True])
def test_work_stops_when_the_caller_leaves(site, before_forecasting, wait_until, progress):
    started, left = threading.Event(), threading.Event()
    before_forecasting(lambda: started.set() or left.wait(PATIENCE))
    with capture_logs() as log:
        caller = HTTPConnection(site.url.removeprefix("http://"))
        caller.request("POST", f"/v1/forecast/table?progress={progress}", HEADER + ROW * 2_000)
        assert started.wait(PATIENCE)
        caller.close()
        left.set()
        [event] = wait_until(lambda: [one for one in log if one["event"] == "request"])
    assert event["cause"] == "the caller stopped waiting"


def workbook_bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(65 * 2**20))
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "status", "detail"),
    [
        (lambda: bytes(MAX_MESSAGE_BYTES + 1), 413, "limit of 32 MiB"),
        (lambda: (bytes(2**20) for _ in range(33)), 413, "limit of 32 MiB"),
        (workbook_bomb, 400, "unpacks to more than"),
        (lambda: HEADER + ROW * (MAX_TABLE_ROWS + 1), 400, "limit of 10,000 rows"),
        (lambda: b"n" * 100_000 + b"," + HEADER + (b"," + ROW) * 600, 400, "000 characters"),
    ],
    ids=["bytes", "bytes in chunks", "unpacked", "rows", "a heading in every row"],
)
def test_an_upload_past_a_limit_is_refused_before_any_forecast(
    api, before_forecasting, make, status, detail
):
    batches = []
    before_forecasting(lambda: batches.append(None))
    answer = upload(api, make())
    assert (answer.status_code, batches) == (status, [])
    assert detail in answer.json()["detail"]


def test_the_log_holds_no_text_even_when_the_error_quotes_it(api):
    secret = "secretamab"
    with capture_logs() as log:
        assert secret in upload(api, f"{secret},placebo,pain\n".encode() * 2).text
        assert secret in api.post("/v1/forecast/study", json={"nct_id": secret}).text
        assert api.post("/v1/forecast", json=FIELDS | {"intervention": secret}).is_success
    assert [one["code"] for one in log] == ["INVALID_ARGUMENT", "INVALID_ARGUMENT", "OK"]
    assert secret not in str(log)


def test_a_bug_is_named_by_its_request_id_alone(api, before_forecasting):
    before_forecasting(lambda: int("secretamab"))
    answer = api.post("/v1/forecast", json=FIELDS, headers={"x-request-id": "mine-1"})
    assert (answer.status_code, answer.headers["x-request-id"]) == (500, "mine-1")
    assert answer.json() == {"detail": "request mine-1 failed in the gateway"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "other.invalid", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Host": "127.0.0.1.other.invalid:8080"}, 403),
        ({"Host": "LocalHost:8080"}, 200),
        ({"Host": "[::1]:8080", "Origin": "http://[::1]:8080"}, 200),
    ],
)
def test_only_the_gateways_own_page_may_call_it(api, headers, status):
    assert api.get("/v1/status", headers=headers).status_code == status
    assert api.get("/", headers=headers).status_code == 200


def test_a_listed_name_is_answered_and_overload_is_refused(site, before_forecasting):
    started, release = threading.Event(), threading.Event()
    with web.another_gateway(site, 1, http_hosts="a.invalid,B.invalid") as url, client(url) as api:
        before_forecasting(lambda: started.set() or release.wait(PATIENCE))
        with ThreadPoolExecutor() as pool:
            first = pool.submit(
                api.post, "/v1/forecast", json=FIELDS, headers={"Host": "b.invalid"}
            )
            assert started.wait(PATIENCE)
            second = api.get("/v1/status")
            release.set()
    assert (first.result().status_code, second.status_code) == (200, 429)


def test_every_described_route_needs_a_token_and_the_page_none(site):
    with web.another_gateway(site, tokens=f"lab:{TOKEN}") as url, client(url) as api:
        paths = api.get("/openapi.json").json()["paths"]
        routes = [(method, path) for path in paths if "/v1/" in path for method in paths[path]]
        assert len(routes) == 15
        for method, path in routes:
            assert paths[path][method]["security"] == [{"HTTPBearer": []}]
            assert api.request(method, path).status_code == 401
        assert api.get("/").is_success
        assert api.get("/static/main.js").is_success
        headers = {"Authorization": f"Bearer {TOKEN}", "Host": "any.invalid"}
        assert api.get("/v1/status", headers=headers).is_success
