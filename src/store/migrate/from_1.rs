//! From format 1, which release 0.1.0 wrote, to format 2.
//!
//! Format 1 held some facts only in English or in the prefix of a name. This is the one place that
//! reads them in that way, and it gives each a field of its own.

use anyhow::Result;
use rusqlite::params;
use serde_json::{Value, json};

use crate::store::sql::{first, rows};
use crate::store::{Writer, programs};

/// The tables `compiled` and `requests`, and the keys `tried/...`, only ever saved time.
const SCHEMA: &str = "
    ALTER TABLE findings ADD COLUMN own_cause TEXT;
    ALTER TABLE findings ADD COLUMN history TEXT NOT NULL DEFAULT 'null';
    ALTER TABLE findings ADD COLUMN bisected TEXT NOT NULL DEFAULT 'null';
    ALTER TABLE findings ADD COLUMN kind TEXT;
    ALTER TABLE findings ADD COLUMN version TEXT;
    ALTER TABLE findings ADD COLUMN role TEXT NOT NULL DEFAULT 'null';
    ALTER TABLE findings ADD COLUMN levels TEXT NOT NULL DEFAULT 'null';
    ALTER TABLE findings ADD COLUMN toll TEXT NOT NULL DEFAULT 'null';
    CREATE INDEX findings_bisected ON findings (cause, merit DESC) WHERE bisected != 'null';
    CREATE TABLE tried (finding TEXT PRIMARY KEY, sizes TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE reached (compiler TEXT NOT NULL, generator TEXT NOT NULL, units TEXT NOT NULL);
    DELETE FROM meta WHERE key LIKE 'tried/%';
    DELETE FROM compiled;
    DELETE FROM requests;
";

/// What told a listing of Go's from an ELF object.
const GO_LISTING_MARK: &[u8] = b"# go listing\n";

pub fn migrate(writer: &Writer) -> Result<()> {
    writer.0.execute_batch(SCHEMA)?;

    rewrite(writer, ("programs", "id", "origin"), origin)?;
    rewrite(writer, ("findings", "id", "judgement"), judgement)?;
    rewrite(writer, ("findings", "id", "explanation"), explanation)?;
    rewrite(writer, ("causes", "id", "key"), |key| {
        culprit_name(key.pointer_mut("/reason/culprit"))
    })?;
    rewrite(writer, ("meta", "key", "value"), campaign)?;
    rewrite(writer, ("workspaces", "identity", "live"), campaign)?;

    unmark_go_listings(writer)
}

/// Passes each JSON object in a column through `change`. The tuple names a table, its key, and
/// the column. A damaged value stays as it is, so that it does not shut out the rest.
fn rewrite(
    writer: &Writer,
    (table, key, column): (&str, &str, &str),
    change: fn(&mut Value),
) -> Result<()> {
    let select = format!("SELECT {column} FROM {table} WHERE {key} = ?");
    let update = format!("UPDATE {table} SET {column} = ? WHERE {key} = ?");
    let keys: Vec<String> = rows(
        &writer.0,
        &format!("SELECT {key} FROM {table}"),
        [],
        |row| row.get(0),
    )?;

    for key in keys {
        let text = first(&writer.0, &select, [&key], |row| {
            Ok(row.get::<_, String>(0).ok())
        })?;
        let Some(before @ Value::Object(_)) = text.flatten().and_then(|text| text.parse().ok())
        else {
            continue;
        };

        let mut after = before.clone();
        change(&mut after);
        if after != before {
            writer.run(&update, params![after.to_string(), key])?;
        }
    }
    Ok(())
}

fn origin(origin: &mut Value) {
    if let (Some(generator), Some(model)) = (origin["generator"].as_str(), origin["model"].as_str())
        && generator.starts_with("llm-")
    {
        origin["generator"] = format!("{generator}/{model}").into();
    }

    origin["change"] = match origin["mutation"].as_str() {
        None => Value::Null,
        Some("edit") => json!("edit"),
        Some(name) => match name.strip_prefix("reduce: ") {
            Some(pass) => json!({ "reduction": pass }),
            None => json!({ "mutation": name }),
        },
    };
    if let Value::Object(fields) = origin {
        fields.remove("mutation");
    }
}

fn judgement(judgement: &mut Value) {
    add_if_missing(judgement.get_mut("measure"), "together_with", json!([]));

    let is_wrong_code = judgement["verdict"] == "wrong-code";
    for text in items(judgement.get_mut("notes")) {
        *text = note(text.as_str().unwrap_or_default(), is_wrong_code);
    }

    for side in ["suspect", "reference"] {
        if let Some(side @ Value::Object(_)) = judgement.get_mut(side) {
            measurement(side);
        }
    }
}

fn note(text: &str, is_wrong_code: bool) -> Value {
    if let Some(how) = text.strip_prefix("may be unfair: ") {
        json!({ "unfair": how })
    } else if is_wrong_code && text.starts_with('`') {
        json!({ "behaviour": { "text": text, "is_illegal": text.contains("dies of signal 4") } })
    } else {
        json!({ "remark": text })
    }
}

fn measurement(side: &mut Value) {
    let is_go = side["compiler"]["family"] == "go";
    side["format"] = json!(if is_go { "go-listing" } else { "elf" });
    side["stop"] = stop(
        side["outcome"].as_str().unwrap_or_default(),
        side["message"].as_str().unwrap_or_default(),
    );

    add_if_missing(side.get_mut("sizes"), "aliases", json!({}));
    add_if_missing(Some(side), "objdump", json!({}));
}

fn stop(outcome: &str, message: &str) -> Value {
    match outcome {
        "timed-out" if message.contains("CPU") => json!({ "limit": "cpu" }),
        "timed-out" if message.contains("memory") => json!({ "limit": "memory" }),
        "timed-out" if message.contains("slept") => json!({ "limit": "idle" }),
        "timed-out" => json!({ "limit": "output" }),
        "crashed" => {
            let named = message.strip_prefix("killed by ");
            let is_named = |&signal: &i32| {
                named.is_some() && signal_hook::low_level::signal_name(signal) == named
            };
            (1..32)
                .find(is_named)
                .map_or(Value::Null, |signal| json!({ "signal": signal }))
        }
        _ => Value::Null,
    }
}

fn explanation(explanation: &mut Value) {
    for closer in items(explanation.get_mut("closers")) {
        culprit_name(closer.pointer_mut("/culprit/name"));
    }

    if let Some(parting @ Value::Object(_)) = explanation.get_mut("parting") {
        let place = parting["pass"].as_str().unwrap_or_default().to_owned();
        let (pass, build) = place.split_once(", under `").unwrap_or((&place, ""));
        parting["pass"] = pass.into();
        parting["quotes"] = json!([]);
        parting["build"] = build.strip_suffix('`').unwrap_or(build).into();
    }
}

/// A pair was its two names with a `+` between them.
fn culprit_name(name: Option<&mut Value>) {
    let Some(name) = name else { return };

    // The `+` of an option such as `-std=c++17` joins no pair.
    let is_half = |half: &str| half.starts_with(char::is_alphabetic) && !half.contains('+');
    if let Some((first, second)) = name.as_str().and_then(|name| name.split_once('+'))
        && is_half(first)
        && is_half(second)
    {
        *name = json!([first, second]);
    }
}

fn campaign(status: &mut Value) {
    add_if_missing(status.get_mut("coverage"), "counted", json!("statements"));

    for generator in items(status.get_mut("generators")) {
        let Some(state) = generator.get_mut("state") else {
            continue;
        };
        match state["needs"].as_str() {
            Some("a place in this run") => *state = json!("idle"),
            Some("an endpoint") => *state = json!("needs-model"),
            _ => {}
        }
    }
}

/// A blob goes by its hash, so one that loses its mark is stored anew.
fn unmark_go_listings(writer: &Writer) -> Result<()> {
    let of_go = "SELECT DISTINCT value FROM findings, json_each(objects)
        WHERE judgement LIKE '%\"go-listing\"%' AND json_valid(objects)";
    let hashes: Vec<String> = rows(&writer.0, of_go, [], |row| row.get(0))?;

    writer
        .0
        .execute_batch("CREATE TEMP TABLE renamed (old TEXT PRIMARY KEY, new TEXT NOT NULL)")?;
    for old in hashes {
        let marked = programs::blob(&writer.0, &old).unwrap_or_default();
        if let Some(listing) = marked.strip_prefix(GO_LISTING_MARK) {
            writer.run(
                "INSERT INTO renamed VALUES (?, ?)",
                [&old, &writer.put_blob(listing)?],
            )?;
        }
    }

    writer.0.execute_batch(
        "UPDATE findings SET objects = json_array(
             ifnull((SELECT new FROM renamed WHERE old = objects ->> 0), objects ->> 0),
             ifnull((SELECT new FROM renamed WHERE old = objects ->> 1), objects ->> 1))
         WHERE judgement LIKE '%\"go-listing\"%' AND json_valid(objects);
         DELETE FROM blobs WHERE hash IN (SELECT old FROM renamed);
         DROP TABLE renamed;",
    )?;
    Ok(())
}

fn items(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}

fn add_if_missing(object: Option<&mut Value>, name: &str, value: Value) {
    if let Some(Value::Object(fields)) = object {
        fields.entry(name).or_insert(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_said_in_english_becomes_a_field() {
        let stops = [
            (
                "timed-out",
                "used over 10 s of CPU time",
                json!({ "limit": "cpu" }),
            ),
            (
                "timed-out",
                "used over 2048 MB of memory",
                json!({ "limit": "memory" }),
            ),
            (
                "timed-out",
                "slept for over 30 s",
                json!({ "limit": "idle" }),
            ),
            (
                "timed-out",
                "wrote a file of over 512 MB",
                json!({ "limit": "output" }),
            ),
            ("crashed", "killed by SIGSEGV", json!({ "signal": 11 })),
            ("crashed", "in expand_expr", Value::Null),
        ];
        for (outcome, message, expected) in stops {
            assert_eq!(stop(outcome, message), expected, "{message}");
        }

        assert_eq!(
            note("may be unfair: PIE", false),
            json!({ "unfair": "PIE" })
        );
        assert_eq!(
            note("`cc` dies of signal 4", true)["behaviour"]["is_illegal"],
            true
        );
    }

    #[test]
    fn a_pair_of_culprits_is_split_and_an_option_is_not() {
        for (old, new) in [
            ("inline+sra", json!(["inline", "sra"])),
            ("-std=c++17", json!("-std=c++17")),
        ] {
            let mut name = json!(old);
            culprit_name(Some(&mut name));
            assert_eq!(name, new);
        }
    }

    #[test]
    fn only_a_models_own_generator_takes_its_name() {
        for (generator, expected) in [("llm-chain", "llm-chain/org/m"), ("mutate", "mutate")] {
            let mut old =
                json!({ "generator": generator, "model": "org/m", "mutation": "reduce: type" });
            origin(&mut old);
            assert_eq!(
                old,
                json!({ "generator": expected, "model": "org/m", "change": { "reduction": "type" } })
            );
        }
    }
}
