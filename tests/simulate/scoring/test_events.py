from trackgen.simulate.scoring.events import Indel, match_indels


def test_a_match_needs_branch_type_length_and_place_and_is_used_once():
    true = [Indel("a", "deletion", 3, start) for start in (100, 108, 200, 300, 400, 500)]
    inferred = [
        *(Indel("a", "deletion", 3, start) for start in (107, 118, 211, 499, 501)),
        Indel("a", "deletion", 4, 300),
        Indel("a", "insertion", 3, 400),
        Indel("b", "deletion", 3, 400),
    ]
    found = match_indels(true, inferred)
    assert found == {
        ("a", "deletion"): (6, 6, 3),
        ("a", "insertion"): (0, 1, 0),
        ("b", "deletion"): (0, 1, 0),
    }
