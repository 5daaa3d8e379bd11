"""A YAML file of a suite's stem is applied or is an error, unless it is plainly something else."""

import pytest

import purecore
from tests.support import invoke, write_files

SUITE = "suite Shop\nagent Clerk\nintent Sell\nkinds load\nload Find\n"
IDENTITY = "suite: Shop\nagent: Clerk\nintent: Sell\n"


def codes_beside(folder, files):
    write_files(folder, {"shop.pcore": SUITE, **files})
    return [found.code for found in purecore.compile_file(folder / "shop.pcore").diagnostics]


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"{key}: 5\n"
            for key in (
                *("p95_ms", "p95", "p99_ms", "max_p95", "load_p95ms", "laod_p95_ms", "load-p95-ms", "loadP95Ms"),
                *("load.p95_ms", "LOAD RATE", "load_repetitons", "reptitions", "stress_threads", "workers", "wokers"),
                *("rate", "durationMs", "sede", "max-events", "tolerance", "PURECORE_LOAD_RATE"),
                *("sead", "random_seed", "num_workers"),
            )
        ),
        "sute: Shop\nagnet: Clerk\nintnet: Sell\n",
        "name: Shop\nowner: me\nnote: slow\nrepetitions: 3\n",
        "workers: 8\ntimeout: 3\n",
        "faults: [timeout, crash]\n",
        "chaos:\n  faults:\n    - timeout\n",
        "load:\n  p95_ms: 5ms\n",
        "Load:\n  latency: 5\n",
        "load:\n  Find:\n    rate: 5\n",
        "load: repetitions=3\n",
        "Shop:\n  load_rate: 5\n",
        "Shop:\n  suite: Shop\n  agent: Clerk\n  intent: Sell\n",
        "settings: {stress: {workers: 2}}\n",
        "$schema: config.schema.json\nload: {rate: 5}\n",
        "services: [db]\nload: {rate: 5}\n",
        "openapi: api.yaml\np95_ms: 5\n",
        "- p95_ms: 5\n- repetitions: 3\n",
        "- {test: Find, p95_ms: 5}\n- {test: Sell, p95_ms: 9}\n",
        "- workers=3\n",
        '{"loadRate": 5}',
        "p95_ms = 5\n",
        "p95_ms:5\n",
        "p95_ms 5\n",
        "[load]\nrepetitions = 3\n",
        "load:\n  rate: [5\n",
        "load:\n\tp95_ms: 5\n  x: : y\n",
        "title: x\n---\np95_ms: 5\n",
        "p95_ms: !!int 5\n",
        "\ufeffp95_ms: 5\r\n",
    ],
)
def test_a_file_that_looks_meant_as_a_config_is_an_error_if_it_cannot_be_applied(tmp_path, text):
    assert any(code.startswith("E21") for code in codes_beside(tmp_path, {"shop.yaml": text}))


@pytest.mark.parametrize(
    "text",
    [
        "# p95_ms: 5\n",
        "openapi: 3.0.3\nx-p95-ms: 5\ncomponents: {examples: {a: {value: {load_rate: 5}}}}\n",
        '{\n  "swagger": "2.0",\n  "x-limits": {"p95_ms": 5}\n}',
        "$schema: https://json-schema.org/draft/2020-12/schema\nexamples: [{p95_ms: 5}]\n",
        "type: object\nproperties:\n  p95_ms: {type: number}\n  repetitions: {default: 3}\n",
        "services:\n  load:\n    image: shop\n    environment: {WORKERS: 4, LOAD_RATE: 5}\n",
        "on: push\njobs:\n  load:\n    steps:\n      - with: {repetitions: 3}\n",
        "jobs:\n  load:\n    rate: !ref 5\n",
        "apiVersion: v1\nkind: ConfigMap\ndata: {max_events: '5'}\n",
        "host: localhost\nport: 80\nworkers: 4\n",
        "currency: EUR\nrate: 1.1\n",
        "unit_price: 3\nload_date: 2024-01-31\n",
        "- {name: squat, repetitions: 8}\n- {name: lunge, repetitions: 12}\n",
        "tickets:\n  - {id: 1, agent: Ana, title: Late}\n  - {id: 2, agent: Bo, title: Lost}\n",
        "agents: [Ana, Bo]\n",
        "- one\n- two\n",
        pytest.param("rows:\n" + "  - {id: 1, name: Ana, rate: 2}\n" * 9000, id="long data"),
    ],
)
def test_other_yaml_is_left_alone(tmp_path, text):
    assert codes_beside(tmp_path, {"shop.yaml": text}) == []


@pytest.mark.parametrize("name", ["shop.YAML", "shop.Yaml", "shop.YML"])
def test_a_config_is_found_with_its_ending_in_capitals(tmp_path, name):
    assert codes_beside(tmp_path, {name: IDENTITY + "load_rate: fast\n"}) == ["E2009"]


def test_a_misspelt_config_is_not_hidden_by_a_sound_one(tmp_path):
    assert codes_beside(tmp_path, {"shop.yaml": IDENTITY, "shop.yml": "p95_ms: 5\n"}) == ["E0006"]


@pytest.mark.parametrize(
    "add",
    [
        lambda folder: (folder / "shop.YML").write_text("p95_ms: 5\n"),
        lambda folder: (folder / "shop.yaml").symlink_to("gone.yaml"),
    ],
    ids=["misspelt", "broken link"],
)
def test_the_cache_does_not_hide_a_config_that_comes_later(tmp_path, add):
    command = ("compile", write_files(tmp_path, {"shop.pcore": SUITE}) / "shop.pcore", "-o", tmp_path / "out")
    assert invoke(*command).exit_code == 0

    add(tmp_path)

    assert invoke(*command).exit_code == 1
