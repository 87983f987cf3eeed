import pytest

from shotseek.pipeline.sources.places import place_at


def test_a_town_is_named_with_its_region_and_country():
    place = place_at(33.1268, -117.3273)
    assert place.name == "Carlsbad, California, United States"
    assert {"US", "USA"} <= set(place.also)
    assert "San Diego" not in place.also


@pytest.mark.parametrize(
    ("position", "city", "elsewhere"),
    [
        ((40.758, -73.9855), "New York City", "Brooklyn"),
        ((48.8584, 2.2945), "Paris", "Versailles"),
        ((-33.89, 151.27), "Sydney", "Newcastle"),
    ],
)
def test_a_district_goes_by_its_city_too(position, city, elsewhere):
    place = place_at(*position)
    assert city in place.also
    assert elsewhere not in place.also


def test_the_date_line_is_no_edge():
    assert place_at(-16.5, -179.99).name.endswith("Fiji")


def test_mid_ocean_is_no_place():
    assert place_at(30, -45) is None
