"""What the model is told and what the palace keeps, after nothing but setup and the host's trust."""

from . import ferry
from .drivers import HOSTS
from .model import Script
from .story import NEWS, PINNED_SINCE, THANKS, holding, texts
from .wires import Say


def test_the_wake_up_reaches_the_model_once(story):
    assert story.first.opening.count(ferry.PINNED) == 1


def test_a_hint_reaches_the_model_once(story):
    assert story.first.opening.count(ferry.PORT) == 1


def test_a_reading_tool_runs_unasked(story):
    assert ferry.PORT in story.first.result_of(story.by_words[-1])


def test_the_server_finds_the_embedding_model(story):
    assert ferry.DOGS in story.first.result_of(story.by_meaning[-1])


def test_a_deleting_tool_does_not_run_unasked(story):
    assert story.forget[-1] in story.first.taken
    assert holding(story.filed, ferry.PAPER, "note")


def test_the_prompt_and_the_reply_are_filed_once(story):
    assert texts(story.filed, "user") == [ferry.QUESTION]
    assert texts(story.filed, "assistant").count(ferry.REPLY) == 1


def test_a_call_and_its_result_are_filed_once(story):
    [call] = holding(story.filed, "cat berths.txt", "tool_call")
    [result] = holding(story.filed, ferry.BERTH)
    assert result["voice"] == "tool_result"
    assert (call["wing"], call["host"]) == ("ferry", story.host.name)


def test_a_large_result_is_filed_whole(story):
    assert len(holding(story.filed, ferry.SAILING, "tool_result")) == 1


def test_what_loci_told_the_model_is_not_filed_again(story):
    for words in [ferry.PINNED, ferry.PORT, ferry.DOGS]:
        assert [drawer["voice"] for drawer in holding(story.filed_at_last, words)] == ["note"]


def test_a_subagents_work_is_filed_once_in_a_thread_of_its_own(story):
    [call] = holding(story.filed, "cat boats.txt", "tool_call")
    [result] = holding(story.filed, ferry.BOATS)
    [prompt] = holding(story.filed, ferry.QUESTION, "user")
    assert call["thread"] == result["thread"] != prompt["thread"]
    own = [drawer for drawer in story.filed if drawer["thread"] == call["thread"]]
    assert len(holding(own, ferry.REPORT)) == 1
    assert texts(own, "prompt") == [ferry.TASK] * story.host.shows_task


def test_resuming_files_the_new_turn_and_doubles_nothing(story):
    before = {drawer["id"]: drawer["text"] for drawer in story.filed}
    after = {drawer["id"]: drawer["text"] for drawer in story.filed_at_last}
    assert before.items() <= after.items()
    new = [after[id] for id in after.keys() - before.keys()]
    assert sorted(new) == sorted([PINNED_SINCE, NEWS, THANKS])
    assert len({drawer["thread"] for drawer in holding(story.filed_at_last, "", "user")}) == 1


def test_a_resumed_conversation_keeps_its_first_prompt(story):
    # On a line of its own, and so not as Loci quotes it.
    assert ferry.QUESTION in story.resumed.opening.splitlines()


def test_a_resumed_conversation_has_one_wake_up(story):
    assert story.resumed.opening.count(ferry.PINNED) == 1


def test_a_resumed_conversation_is_told_what_is_new(story):
    assert story.resumed.opening.count(PINNED_SINCE) == 1


def test_doctor_finds_the_wiring_sound_and_trusted_and_everything_filed(story):
    verdicts = {check["name"]: check["verdict"] for check in story.checks}
    assert verdicts["capture"] == "ok"
    # The plugin is in none of the user's own settings.
    assert (verdicts["hooks"], verdicts.get("wiring")) == (
        ("warning", None) if story.host.is_a_plugin else ("ok", "ok")
    )


def test_no_hook_met_a_fault(story):
    assert (story.capture["faults"], story.capture["spooled"]) == ([], 0)


def test_a_host_knows_what_the_one_before_was_told(story_of, name):
    names = list(HOSTS)
    before = story_of(names[names.index(name) - 1]).host
    host = HOSTS[name](before.sandbox)
    host.wire()
    turn = Script("Where does the night ferry leave from?", Say(ferry.REPLY))
    host.converse(turn)
    assert NEWS in turn.opening
