import hashlib
import io
import json
import shutil
from pathlib import Path

import pytest
import yaml

from eyechart import load_samples
from eyechart.benchmarks import build_benchmark
from eyechart.benchmarks.data import Source
from eyechart.benchmarks.grounding import screenspot
from eyechart.benchmarks.grounding.benchmark import Phrase
from eyechart.core.errors import BadInput, Problems
from eyechart.core.records import Output
from eyechart.store.study import Study
from support.chat_server import error
from support.commands import read_lines, result, results, write_lines
from support.samples import noise

CONF = Path(__file__).parents[3] / "conf/benchmark"
SIZE, XYWH, CORNERS = (300, 700), [70, 110, 30, 20], (70, 110, 100, 130)
HIT, MISS = "(0.28,0.17)", "(0.90,0.90)"
# The platform, how its images' names begin, data_source, the target and an answer.
ROWS = [
    *[("mobile", "mobile", "shop", "text", HIT)] * 3,
    ("mobile", "mobile", "ios", "icon", MISS),
    ("desktop", "pc", "windows", "text", HIT),
    ("desktop", "pc", "macos", "icon", "no idea"),
    ("web", "web", "gitlab", "text", MISS),
    ("web", "web", "shop", "icon", HIT),
]
IDS = [f"mobile_{n}" for n in range(4)] + ["desktop_0", "desktop_1", "web_0", "web_1"]


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.chdir(tmp_path)


def fields(number):
    _, start, source, target, _ = ROWS[number]
    named = {"instruction": f"tap {number}", "data_type": target, "data_source": source}
    return f"{start}_{number}.png", named


def write_official(root, ending="", images="screenspot_imgs", box=XYWH):
    Path(root, images).mkdir(parents=True)
    files = {}
    for number, (platform, *_) in enumerate(ROWS):
        name, row = fields(number)
        noise(number, SIZE).save(Path(root, images, name))
        files.setdefault(platform, []).append({"img_filename": name, "bbox": box, **row})
    for platform, rows in files.items():
        Path(root, f"screenspot_{platform}{ending}.json").write_text(json.dumps(rows))
    return Path(root)


def write_table(root):
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows, box = [], [at / side for at, side in zip(CORNERS, SIZE * 2, strict=True)]
    for number in range(len(ROWS)):
        name, row = fields(number)
        noise(number, SIZE).save(buffer := io.BytesIO(), "PNG")
        image = {"bytes": buffer.getvalue(), "path": None}
        rows.append({"file_name": name, "bbox": box, **row, "image": image})
    Path(root, "data").mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist(rows), Path(root, "data/test-00000-of-00001.parquet"))
    return Path(root)


def write_pro(root, file_size=SIZE, **changed):
    row = {"id": "cad_linux_0", "img_filename": "cad/a.png", "img_size": SIZE, "bbox": CORNERS}
    row |= {"instruction": "save it", "ui_type": "icon", "platform": "linux", "group": "CAD"}
    Path(root, "images/cad").mkdir(parents=True)
    Path(root, "annotations").mkdir()
    noise(1, file_size).save(Path(root, "images/cad/a.png"))
    rows = [row | {"application": "cad"} | changed]
    Path(root, "annotations/cad_linux.json").write_text(json.dumps(rows))
    return Path(root)


def load(name, data, answers=None, **keys):
    values = yaml.safe_load((CONF / f"{name}.yaml").read_text())[name] | keys
    source = Source(data, None, None, Study(Path("runs")), Problems(), answers=answers)
    with source.problems.collect():
        loaded = build_benchmark(name, values).load(source)
    source.problems.raise_if_any()
    return loaded


def accuracies(benchmark):
    own = (row for row in results() if (row["benchmark"], row["metric"]) == (benchmark, "accuracy"))
    return {row["subset"]: row["value"] for row in own}


def test_real_answers_get_the_official_scripts_figures_and_verdicts(eyechart, reference):
    folder = reference / "data/open-ended/screenspot-pro"
    answers = folder / "qwen2.5-vl-7b.jsonl"
    expected = json.loads((folder / "expected.json").read_text())["qwen2.5-vl-7b"]
    keys = (f"data={folder.parent}", f"answers={answers}")
    eyechart("benchmark=screenspot_pro", "model=qwen2_5_vl_3b", *keys)
    parts = {"all": expected["overall"]}
    parts |= {name.removeprefix("group:"): each for name, each in expected["by_group"].items()}
    parts |= {name.replace("plat:", "all/"): each for name, each in expected["by_platform"].items()}
    ours = accuracies("screenspot_pro")
    assert len(parts) == 10
    for name, each in parts.items():
        found = [ours[name + ending] / 100 for ending in ("", "/text", "/icon")]
        assert found == pytest.approx([each[f"{k}_acc"] for k in ("action", "text", "icon")])
        malformed = result(subset=name, metric="malformed")
        assert malformed["n"] == each["num_total"]
        assert malformed["value"] * malformed["n"] / 100 == pytest.approx(each["wrong_format_num"])
    assert "not-comparable" not in result(subset="all", metric="accuracy")["signature"]
    rows = {row["id"].rpartition("/")[2]: row for row in load_samples()}
    exported = (rows[answer["id"]] for answer in read_lines(answers))
    verdicts = ("x" if r["parsed_official"] is None else f"{r['credit']:.0f}" for r in exported)
    assert "".join(verdicts) == expected["verdicts"]


def test_v1_is_the_mean_of_six_parts_and_v2_is_pooled(eyechart):
    write_official("data/ScreenSpot")
    write_official("data/ScreenSpot-v2", "_v2", "screenspotv2_image")
    write_lines("a.jsonl", [{"id": i, "text": r[-1]} for i, r in zip(IDS, ROWS, strict=True)])
    keys = ("data=data", "answers=a.jsonl", "model.dialect=seeclick")
    eyechart("benchmark=[screenspot,screenspot_v2]", *keys)
    first, second = accuracies("screenspot"), accuracies("screenspot_v2")
    # Three of the six parts are all right, and five of the eight rows.
    assert (first["all"], first["pooled"], second["mean"], second["all"]) == (50, 62.5, 50, 62.5)
    assert (first["mobile"], first["mobile/text"], first["pooled/text"]) == (75, 100, 80)
    assert "not-comparable" in results()[0]["signature"]


def test_the_three_box_formats_give_the_same_boxes_and_the_table_the_same_ids():
    official, table = load("screenspot", write_official("a")), load("screenspot", write_table("b"))
    assert [sample.key.name for sample in official.samples] == IDS
    for ours, theirs in zip(official.samples, table.samples, strict=True):
        assert (ours.id, ours.query, ours.categories) == (
            theirs.id,
            theirs.query,
            theirs.categories,
        )
    pro = load("screenspot_pro", write_pro("c"))
    assert {s.gold for data in (official, table, pro) for s in data.samples} == {CORNERS}


def test_one_file_or_the_annotations_folder_is_enough():
    web = load("screenspot", write_official("a") / "screenspot_web.json")
    assert [sample.id for sample in web.samples] == ["screenspot/web/web_0", "screenspot/web/web_1"]
    pro = load("screenspot_pro", write_pro("b") / "annotations")
    assert pro.image_folders == [Path("b/images").absolute()]


def test_bad_data_is_refused_with_its_place():
    with pytest.raises(BadInput, match="xywh and xyxy may have been mixed up"):
        load("screenspot", write_official("a", box=[200, 500, 280, 650]))
    with pytest.raises(BadInput, match=r"cad_linux.json, row 1: 'img_size' .* needs two numbers"):
        load("screenspot_pro", write_pro("b", img_size=[300]))
    write_lines("rows.jsonl", [{"img_filename": "a.png", "bbox": XYWH, "instruction": "tap"}])
    with pytest.raises(BadInput, match="line 1: its platform is unknown"):
        load("screenspot", Path("rows.jsonl"))


def test_the_authors_files_come_from_the_hubs_cache_and_their_zip_is_unpacked(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("hub").absolute()))
    snapshots = Path("hub/datasets--OS-Copilot--ScreenSpot-v2/snapshots")
    folder = write_official(snapshots / ("a" * 40), "_v2", "screenspotv2_image")
    (folder / "README.md").touch()
    with pytest.raises(BadInput, match="ScreenSpot-v2 is not on this machine"):
        load("screenspot_v2", None, revision="a" * 40)
    shutil.make_archive(folder / "screenspotv2_image", "zip", folder, "screenspotv2_image")
    shutil.rmtree(folder / "screenspotv2_image")
    assert len(load("screenspot_v2", None, revision="a" * 40).samples) == len(ROWS)


def test_pro_is_fetched_whole_unless_only_answers_are_scored(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("hub").absolute()))
    folder = write_pro(Path("hub/datasets--likaixin--ScreenSpot-Pro/snapshots", "a" * 40))
    (folder / "README.md").touch()
    keys = {"revision": "a" * 40, "files": {"annotations/*.json": 1}}
    with pytest.raises(BadInput, match="ScreenSpot-Pro is not on this machine"):  # 1 image of 1,581
        load("screenspot_pro", None, **keys)
    assert len(load("screenspot_pro", None, Path("a.jsonl"), **keys).samples) == 1


def test_pros_own_log_is_scored_by_its_recorded_points(eyechart):
    def score(*keys, status=0, **changed):
        row = {
            "img_path": "D:\\images\\cad/a.png",
            "prompt_to_evaluate": "save it",
            "bbox": CORNERS,
        }
        row |= {"raw_response": "(0.9, 0.9)"}
        log = {"details": [row | {"correctness": "wrong"} | changed], "metrics": {"overall": {}}}
        Path("log.json").write_text(json.dumps(log, indent=4))
        keys += ("data=data", "answers=log.json", "model.dialect=generic")
        return eyechart("benchmark=screenspot_pro", *keys, status=status).stderr

    write_pro("data")
    score(pred=[100.0, 110], id="cad_linux_0")  # most versions of the script write none
    assert accuracies("screenspot_pro")["CAD"] == 100
    score("answer_column=raw_response", "out=raw", pred=[100.0, 110])
    assert result("raw", subset="CAD", metric="accuracy")["value"] == 0
    score(pred=None)
    assert result(subset="CAD", metric="malformed")["value"] == 100
    fault = score(pred=[1, 2], prompt_to_evaluate="open it", status=2)
    assert "no row has a sample's image, instruction and box" in fault


def test_a_log_is_joined_in_any_order_also_to_a_part_of_v2(eyechart):
    rows = [
        {"img_path": fields(n)[0], "prompt_to_evaluate": f"tap {n}", "bbox": CORNERS, "id": -n}
        | {"pred": [80, 120] if row[-1] == HIT else [1, 1]}
        for n, row in enumerate(ROWS)
    ]
    Path("log.json").write_text(json.dumps({"details": rows[::-1], "metrics": {"overall": {}}}))
    data = write_official("data", "_v2", "screenspotv2_image")
    keys = (f"data={data}", "answers=log.json", "model.dialect=generic", "subsets=[mobile]")
    assert "ignoring 4 answers" in eyechart("benchmark=screenspot_v2", *keys).stderr
    assert accuracies("screenspot_v2")["mobile"] == 75


CALL = '<tool_call>\n{"arguments": {"coordinate": [14, 7]}}\n</tool_call>'


@pytest.mark.parametrize(
    ("dialect", "text", "point"),
    [  # as the adapters in ScreenSpot-Pro's repository read them
        ("qwen2_5_vl", CALL, (0.25, 0.125)),
        ("qwen2_5_vl", f'14, 7], "button": 1}}}}\n</tool_call>\n{CALL}', (0.25, 0.125)),
        ("qwen2_5_vl", f"14, 7}}}}\n</tool_call>\n{CALL}", None),
        ("qwen2_5_vl", CALL.replace("\n", ""), None),
        ("qwen2_5_vl", '[{"point_2d": [14, 7]}]', None),
        ("qwen2_5_vl", '[{"bbox_2d": [14, 7, 20, 20]}]', None),
        ("qwen2_vl", "Tab 2. <answer>(250,125)</answer>", None),
    ],
)
def test_the_official_rule_reads_no_more_than_the_adapter(dialect, text, point):
    values = yaml.safe_load((CONF / "screenspot.yaml").read_text())["screenspot"]
    benchmark = build_benchmark("screenspot", values | {"dialect": dialect})
    assert benchmark.parse(Phrase("it", (56, 56)), Output(text)) == {"official": point}


def test_lmms_evals_log_joins_by_place_if_its_boxes_are_the_golds(eyechart):
    box = str([at / side for at, side in zip(CORNERS, SIZE * 2, strict=True)])
    rows = (
        {"doc_id": n, "target": box, "input": f"Command: TAP {n}", "filtered_resps": [row[-1]]}
        for n, row in enumerate(ROWS)
    )
    write_lines("log.jsonl", rows)
    keys = (f"data={write_table('data')}", "answers=log.jsonl", "model.dialect=generic")
    eyechart("benchmark=screenspot", *keys)
    assert accuracies("screenspot")["pooled"] == 62.5


def write_adapter(folder, monkeypatch):
    adapter = b'P = """<|im_start|>system\nIt is {{screen_width}}x{{screen_height}}.<|im_end|>"""'
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "qwen2_5vl.py").write_bytes(adapter)
    monkeypatch.setitem(screenspot.TABLE, "digest", hashlib.sha256(adapter).hexdigest())


def test_a_back_end_that_does_not_continue_the_reply_gets_no_hit_and_says_why(
    eyechart, serve, monkeypatch
):
    write_adapter(write_pro("data"), monkeypatch)
    command = ("benchmark=screenspot_pro", "data=data", "model=qwen2_5_vl_3b")

    def strict(received):
        unknown = received.body.keys() & {"skip_special_tokens", "continue_final_message"}
        return error(400, f"Unrecognized request argument: {max(unknown)}") if unknown else CALL

    served = (*command, "backend=server")
    said = eyechart(*served, f"backend.url={serve(strict).url}", status=2).stderr
    assert "It cannot continue a reply" in said
    ignoring = serve(lambda _: CALL.replace("14, 7", "87, 120"))  # which would hit
    assert "a server must continue" in eyechart(*served, f"backend.url={ignoring.url}").stdout
    assert result(subset="CAD", metric="malformed")["value"] == 100

    monkeypatch.syspath_prepend(user := Path(__file__).parents[2] / "compatibility/user")
    monkeypatch.setenv("PYTHONPATH", str(user), prepend=":")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    said = eyechart(*command, "backend._target_=stored_lab.baseline:Guess", status=2).stderr
    assert "Without continues_replies = True" in said


def test_qwen_is_asked_as_the_adapter_asks_or_else_the_score_says_so(
    eyechart, serve, empty_cache, monkeypatch, in_process
):
    server = serve(lambda _: "87, 120]}}\n</tool_call>")
    keys = ("model=qwen2_5_vl_3b", "backend=server", f"backend.url={server.url}")
    data = write_pro("data", (150, 350), instruction=" save it ")
    command = ("benchmark=screenspot_pro", f"data={data}", *keys)
    assert "Qwen2.5-VL's prompt is missing" in eyechart(*command, status=2).stderr
    assert "missing  data of screenspot_pro" in eyechart("fetch", *command, status=1).stdout
    assert not server.take()
    said = eyechart(*command, "benchmark.screenspot_pro.computer_use=false").stderr
    assert "img_size, which is not the size of cad/a.png" in said
    assert '{"point_2d": [x, y]}' in server.take()[-1].text
    assert "not the official adapter's" in Path("runs/results.json").read_text()

    write_adapter(empty_cache, monkeypatch)
    eyechart(*command)
    body = server.take()[-1].body
    system, user, begun = (message["content"] for message in body["messages"])
    assert (system, user[-1]["text"]) == ("It is 308x700.", " save it ")  # in multiples of 28
    assert begun.endswith('"left_click", "coordinate": [')
    assert (body["continue_final_message"], body["add_generation_prompt"]) == (True, False)
    row = result(subset="CAD", metric="accuracy")
    assert row["value"] == 100
    assert "dialect:qwen2_5_vl(3136..12845056)" in row["signature"]
    assert "not the official adapter's" not in Path("runs/results.json").read_text()


def test_pros_instructions_keep_their_outer_spaces(reference):
    folder = reference / "data/open-ended/screenspot-pro"
    rows = [row for file in folder.glob("annotations/*") for row in json.loads(file.read_text())]
    official = {row["id"]: row["instruction"] for row in rows}
    assert sum(text != text.strip() for text in official.values()) == 16
    samples = load("screenspot_pro", folder, answers=folder / "qwen2.5-vl-7b.jsonl").samples
    assert {sample.key.name: sample.query.text for sample in samples} == official
