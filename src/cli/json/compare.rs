//! What `compare` has found, as JSON.

use serde_json::{Value, json};

use crate::report::compare::{Example, Group, Mover, Source, Summary, Trouble};

pub fn compared_group(group: &Group) -> Value {
    let mut object = figures(group);
    object["event"] = "group".into();
    object["name"] = group.name.clone().into();
    object["generated"] = group.is_generated.into();
    object
}

pub fn compare_summary(summary: &Summary) -> Value {
    let bar = |(label, count)| json!({ "change": label, "count": count });
    let [suspect, reference] = summary.compiles;

    let mut object = figures(&summary.total());
    object["event"] = "summary".into();
    object["geometric_mean"] = summary.geometric_mean().into();
    object["histogram"] = summary.histogram.bars().into_iter().map(bar).collect();
    object["growers"] = summary.growers.iter().map(mover).collect();
    object["shrinkers"] = summary.shrinkers.iter().map(mover).collect();
    object["examples"] = summary.examples.iter().map(example).collect();
    object["troubles"] = summary.troubles.iter().map(trouble).collect();
    object["compiles"] = json!({ "suspect": suspect, "reference": reference });
    object
}

fn figures(group: &Group) -> Value {
    json!({
        "larger": group.larger,
        "smaller": group.smaller,
        "unchanged": group.unchanged,
        "left_out": group.left_out,
        "suspect": group.suspect,
        "reference": group.reference,
        "growth": group.growth(),
    })
}

fn mover(mover: &Mover) -> Value {
    let file = match &mover.source {
        Source::Unit(unit) => Some(&unit.file),
        Source::Program(_) => None,
    };

    json!({
        "group": mover.group,
        "file": file,
        "name": mover.name,
        "suspect": mover.suspect,
        "reference": mover.reference,
        "growth": mover.growth(),
    })
}

fn example(Example { has_grown, finding }: &Example) -> Value {
    let gap = finding.judgement.gap().unwrap_or(0);

    json!({
        "id": finding.id().as_str(),
        "growth": if *has_grown { gap } else { -gap },
        "source": finding.program.text(),
    })
}

fn trouble(trouble: &Trouble) -> Value {
    let finding = trouble.finding.as_ref();

    json!({
        "group": trouble.group,
        "name": trouble.name,
        "what": trouble.what,
        "new": trouble.is_new,
        "id": finding.map(|finding| finding.id().as_str().to_owned()),
    })
}
