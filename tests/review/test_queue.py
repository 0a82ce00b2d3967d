from datetime import timedelta

import pytest

from evalcore.errors import InputError
from evalcore.review import queue
from evalcore.review.raters import save_rater
from evalcore.review.reviews import find_review, progress_of
from tests.support.reviews import answers, import_rows, review_of_file

ALL_FOURS = dict.fromkeys(range(4), 4)


def set_up(store, samples, *arguments, raters="abcd"):
    review_of_file(samples, *arguments)
    return find_review(store, "r"), *(save_rater(store, name) for name in raters)


def test_an_item_is_complete_when_three_different_raters_rated_every_criterion(any_store):
    review, a, b, c, d = set_up(any_store, answers(1))
    for rater in (a, a, a, b):
        queue.save_work(any_store, review, rater, 1, ALL_FOURS)
    queue.save_work(any_store, review, c, 1, {0: 4, 1: 4, 2: 4})
    assert progress_of(any_store, review).complete == 0
    assert [queue.next_item(any_store, review, each) for each in (a, c)] == [None, 1]
    assert queue.save_work(any_store, review, c, 1, {3: 1}).done
    assert progress_of(any_store, review).complete == 1
    assert queue.next_item(any_store, review, d) is None


def test_raters_at_work_are_not_handed_the_same_last_place(any_store, monkeypatch):
    review, a, b, c, d = set_up(any_store, answers(3), "--raters-per-item", 1)
    assert [queue.next_item(any_store, review, each) for each in (a, b, a)] == [1, 2, 1]
    monkeypatch.setattr(queue, "HELD_FOR", timedelta(0))
    assert queue.next_item(any_store, review, c) == 1
    monkeypatch.undo()
    assert queue.next_item(any_store, review, d) == 3


def test_experts_get_their_items_first_and_then_the_rest(any_store):
    samples = answers(3)
    samples[2]["tags"] = ["100% 退货"]
    review, *_ = set_up(any_store, samples)
    expert = save_rater(any_store, "e", expertise=["100％ 退货"])
    order = []
    while item := queue.next_item(any_store, review, expert):
        order.append(item)
        queue.save_work(any_store, review, expert, item, ALL_FOURS)
    assert order == [3, 1, 2]


def test_a_skipped_item_goes_to_others_and_can_be_returned_to(store):
    review, a, b, *_ = set_up(store, answers(2), "--raters-per-item", 1)
    queue.save_work(store, review, a, queue.next_item(store, review, a), {}, skip=True)
    assert [queue.next_item(store, review, each) for each in (a, b)] == [2, 1]
    assert queue.first_skipped(store, review, a) == queue.previous_item(store, review, a, 2) == 1


def test_an_item_begun_in_a_spreadsheet_is_finished_on_the_page(store):
    review, a, *_ = set_up(store, answers(2))
    import_rows([("s1", "a", "clarity", 2)])
    assert queue.next_item(store, review, a) == 2
    assert queue.was_handed(store, review, a, 2)
    assert queue.read_work(store, review, a, 2).scores == {2: 2}


@pytest.mark.parametrize("score", [99, 0, 3.5, float("nan")])
def test_a_rating_off_the_scale_is_refused_with_all_that_came_with_it(store, score):
    review, a, *_ = set_up(store, answers(1))
    with pytest.raises(InputError, match="from 1 to 5"):
        queue.save_work(store, review, a, 1, {0: 4, 1: score})
    assert queue.read_work(store, review, a, 1).scores == {}
