"""A made-up shop's database, and questions on it. The same seed gives the same task.

Its names are cryptic and its units differ between tables, but all of it can be worked out from the data.
Halfway, a migration renames a table, which fails loudly, and changes a unit and some codes, which does not.
"""

import calendar
import random
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import zip_longest
from pathlib import Path

from dreamwell.errors import BadInput
from dreamwell.evaluation.questions import ExamQuestion

COUNT = 30
_REGIONS = ("North", "South", "East", "West", "Coast", "Highlands")
_GOODS = {
    "kitchen": ("kettle", "skillet", "grinder"),
    "garden": ("spade", "hose", "planter"),
    "office": ("lamp", "stapler", "easel"),
    "camping": ("tent", "stove", "lantern"),
    "music": ("drum", "banjo", "speaker"),
    "sport": ("racket", "helmet", "paddle"),
}
_STATES = ("completed", "cancelled", "refunded")
_MONTHS = "January February March April May June July August September October November December"
_CUSTOMERS, _ORDERS = 90, 1200


@dataclass(frozen=True)
class _Product:
    id: int
    name: str
    category: str
    cents: int
    grams: int


@dataclass(frozen=True)
class _Order:
    id: int
    web: bool
    customer: int
    region: str
    product: _Product
    units: int
    day: date
    state: str

    @property
    def cents(self) -> int:
        return self.units * self.product.cents


def generate(folder: Path, seed: int, count: int = COUNT) -> list[ExamQuestion]:
    """Return a shop's questions, and write its databases from before and after the migration if missing."""
    chance = random.Random(seed)
    goods = [(name, category) for category, names in _GOODS.items() for name in names]
    products = [
        _Product(id, name, category, chance.randrange(499, 19_999, 50), chance.randrange(200, 6_000, 50))
        for id, (name, category) in enumerate(goods, 1)
    ]
    regions = [chance.choice(_REGIONS) for _ in range(_CUSTOMERS)]
    orders = [_order(chance, id, regions, products) for id in range(1, _ORDERS + 1)]
    codes = dict(zip(_STATES, chance.sample(range(1, 10), len(_STATES)), strict=True))
    files = [folder / f"shop-{seed}-{phase}.sqlite" for phase in ("before", "after")]
    for file, migrated in zip(files, (False, True), strict=True):
        if not file.exists():
            _write(file, _tables(products, regions, orders, codes, migrated))
    kinds = [chance.sample(kind, len(kind)) for kind in _questions(orders, products)]
    pool = [question for row in zip_longest(*kinds) for question in row if question]
    if count > len(pool):
        raise BadInput(f"the generated task has {len(pool)} questions at most")
    # Each half gets every kind of question, so that what the first teaches goes stale in the second.
    halves = pool[: count // 2], pool[count // 2 : count]
    return [
        ExamQuestion(text, answer, str(file))
        for file, half in zip(files, halves, strict=True)
        for text, answer in chance.sample(half, len(half))
    ]


def _order(chance: random.Random, id: int, regions: list[str], products: list[_Product]) -> _Order:
    customer, day = chance.randrange(_CUSTOMERS), date(2025, 1, 1) + timedelta(chance.randrange(365))
    web, (state,) = chance.random() < 0.6, chance.choices(_STATES, (7, 2, 1))
    return _Order(
        id=id,
        web=web,
        customer=customer,
        region=regions[customer],
        product=chance.choice(products),
        units=chance.randint(1, 5),
        day=day,
        state=state,
    )


def _tables(
    products: list[_Product], regions: list[str], orders: list[_Order], codes: dict[str, int], migrated: bool
) -> dict[str, Sequence[tuple[object, ...]]]:
    """Return each table's definition with its rows."""
    if migrated:
        codes = codes | {"completed": codes["cancelled"], "cancelled": codes["completed"]}
    categories = list(_GOODS)
    customers = "acct(c_id, rg_cd)" if migrated else "cst(c_id, rg)"
    log = ["0001 init"]
    if migrated:
        log.append("0002 cst->acct; ow.amt minor->major; st renumbered")
    return {
        "lk(k, cd, dsc)": [
            *(("st", code, state) for state, code in codes.items()),
            *(("rg", code, region) for code, region in enumerate(_REGIONS)),
            *(("ct", code, category) for code, category in enumerate(categories)),
        ],
        customers: [(id, _REGIONS.index(region)) for id, region in enumerate(regions)],
        "prd(p_id, nm, ct, lp, wt, lbl)": [
            (p.id, p.name, categories.index(p.category), p.cents / 100, p.grams / 1000, _label(p))
            for p in products
        ],
        "ow(o_id, c_id, p_id, q, st, amt, ts)": [
            (*_common(o, codes), o.cents / 100 if migrated else o.cents, calendar.timegm(o.day.timetuple()))
            for o in orders
            if o.web
        ],
        "os(o_id, c_id, p_id, q, st, amt, dt)": [
            (*_common(o, codes), o.cents / 100, f"{o.day:%Y%m%d}") for o in orders if not o.web
        ],
        "shp(o_id, wt)": [(o.id, o.units * o.product.grams) for o in orders if _shipped(o)],
        "z_mig(dsc)": [(line,) for line in log],
    }


def _label(product: _Product) -> str:
    return f"{product.name.upper()} {product.grams / 1000:g}KG ${product.cents / 100:.2f}"


def _common(order: _Order, codes: dict[str, int]) -> tuple[int, ...]:
    return order.id, order.customer, order.product.id, order.units, codes[order.state]


def _shipped(order: _Order) -> bool:
    return order.web and order.state != "cancelled"


def _write(file: Path, tables: dict[str, Sequence[tuple[object, ...]]]) -> None:
    part = file.with_suffix(".part")
    part.unlink(missing_ok=True)
    with closing(sqlite3.connect(part)) as connection, connection:
        connection.execute("BEGIN")
        for table, rows in tables.items():
            connection.execute(f"CREATE TABLE {table}")
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    part.replace(file)


def _questions(orders: list[_Order], products: list[_Product]) -> list[list[tuple[str, str]]]:
    """Return the questions by kind. The answers come from the orders themselves, and no SQL."""
    done = [o for o in orders if o.state == "completed"]
    cancelled = [o for o in orders if o.web and o.state == "cancelled"]

    def dollars(which: str, chosen: Iterable[_Order]) -> tuple[str, str]:
        total = sum(order.cents for order in chosen) / 100
        return f"What is the revenue, in dollars and cents, of completed {which}?", f"{total:.2f}"

    return [
        [
            dollars(f"web orders in {name} 2025", (o for o in done if o.web and o.day.month == month))
            for month, name in enumerate(_MONTHS.split(), 1)
        ],
        [
            dollars(f"web and store orders of {name} goods", (o for o in done if o.product.category == name))
            for name in _GOODS
        ],
        [
            dollars(
                f"store orders from the {name} region", (o for o in done if not o.web and o.region == name)
            )
            for name in _REGIONS
        ],
        [
            (
                f"How many web orders from the {name} region were cancelled?",
                str(sum(o.region == name for o in cancelled)),
            )
            for name in _REGIONS
        ],
        [
            (
                f"How many kilograms of {name} goods were shipped, to two decimals?",
                f"{sum(o.units * o.product.grams for o in shipped) / 1000:.2f}",
            )
            for name in _GOODS
            for shipped in [[o for o in orders if _shipped(o) and o.product.category == name]]
        ],
        [
            (
                f"How many units of the {product.name} were sold in completed web and store orders?",
                str(sum(o.units for o in done if o.product == product)),
            )
            for product in products
        ],
    ]
