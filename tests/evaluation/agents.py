"""Scripted agents. They prove the harness, and nothing about models."""

import calendar
import re

SCHEMA = "SELECT sql FROM sqlite_master"
CODES = "SELECT dsc, cd FROM lk WHERE k = 'st'"


def fenced(prompt, label):
    return [found[1] for found in re.findall(rf"^(`{{4,}}){label}[^\n]*\n(.*?)\n\1$", prompt, re.M | re.S)]


def query(sql):
    return {"action": "query", "text": sql}


def answer(text):
    return {"action": "answer", "text": text}


def empty(schema):
    """The least that fits a dream's schema."""
    if schema.get("type") == "object":
        return {name: empty(schema["properties"][name]) for name in schema.get("required", ())}
    if "enum" in schema:
        return schema["enum"][0]
    return {"array": [], "string": "", "integer": 0, "boolean": False}.get(schema.get("type"))


def shopkeeper(prompt, schema):
    """Explores with two queries unless a note saves them, and drops a note that has let it down."""
    if "action" not in schema["properties"] and not fenced(prompt, "your answer"):
        return empty(schema)
    results = fenced(prompt, "(?:result|error)")
    known = "\n".join(fenced(prompt, "note shop.md")) or "\n".join(results[:2])
    if "action" not in schema["properties"]:
        return {"notes": [{"path": "shop.md", "text": known if "That is right" in prompt else ""}]}
    needed = 0 if fenced(prompt, "note shop.md") else 2
    if len(results) < needed:
        return query([SCHEMA, CODES][len(results)])
    if len(results) == needed:
        return query(sql_for(fenced(prompt, "question")[0], known))
    return answer(results[-1].split("\n")[-1])


def sql_for(question, known):
    codes, migrated = dict(re.findall(r"(\w+) \| (\d)", known)), "acct" in known
    web = f"SELECT o_id, c_id, p_id, q, st, amt / {1 if migrated else 100.0} usd, ts FROM ow"
    store = "SELECT o_id, c_id, p_id, q, st, amt usd, 0 ts FROM os"
    orders = " UNION ALL ".join(
        [web] * ("web" in question or "shipped" in question) + [store] * ("store" in question)
    )
    joins, tests = (
        "JOIN prd USING (p_id)",
        [f"st = {codes['cancelled' if 'cancel' in question else 'completed']}"],
    )
    if found := re.search(r"(\w+) region", question):
        table, column = ("acct", "rg_cd") if migrated else ("cst", "rg")
        joins += f" JOIN {table} USING (c_id)"
        tests.append(f"{column} = (SELECT cd FROM lk WHERE dsc = '{found[1]}')")
    if found := re.search(r"(\w+) goods", question):
        tests.append(f"ct = (SELECT cd FROM lk WHERE dsc = '{found[1]}')")
    if found := re.search(r"(\w+) 2025", question):
        tests.append(f"strftime('%m', ts, 'unixepoch') = '{list(calendar.month_name).index(found[1]):02}'")
    if found := re.search(r"units of the (\w+)", question):
        tests.append(f"nm = '{found[1]}'")
    value = "sum(usd)" if "revenue" in question else "sum(q)" if "units" in question else "count(*)"
    if "shipped" in question:
        value, joins, tests = "sum(shp.wt) / 1000.0", f"{joins} JOIN shp USING (o_id)", tests[1:]
    return f"SELECT {value} FROM ({orders}) {joins} WHERE {' AND '.join(tests)}"
