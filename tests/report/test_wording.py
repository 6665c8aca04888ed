from datetime import UTC, datetime

import pytest

from upswell.report import wording
from upswell.views.review import review


@pytest.mark.parametrize(("z", "verb"), [(3.0, "rose"), (-3.0, "fell")])
def test_the_opening_names_a_single_mover(shop, z, verb):
    week = shop.read(review, shop.store.calendar, "en", datetime.now(UTC), None)
    rows, alerted = week.standings.rows.with_columns(z=z), week.highlights[0].alert.topic_id
    assert f"Its topic {verb} by" in wording.lead(week, rows.filter(topic_id=alerted), 0)
    other = rows.remove(topic_id=alerted).head(1)
    assert f"The topic “{other['label'][0]}” {verb} by" in wording.lead(week, other, 0)
