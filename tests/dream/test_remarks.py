from benchmarks.remarks import changes_for, items_of
from dreamwell import Memory


def test_no_ordinary_remark_changes_a_note():
    remarks = [item for item in items_of("ordinary") if item["expect"] == "none"]
    changes = [changes_for(item, Memory(f"item-{number}")) for number, item in enumerate(remarks)]
    assert len(remarks) == 150
    assert [summaries for summaries in changes if summaries] == []
