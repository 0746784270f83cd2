//! Chooses the releases that specs name, and installs them.

use std::cmp::Reverse;

use anyhow::{Context, Result, bail};

use super::folder::{self, Locked};
use super::{Spec, Toolchain, Wanted, installed, spec};
use crate::conda::{self, Channel, Places, Solution};
use crate::config;
use crate::domain::{Family, Problem, version_numbers};
use crate::process::Control;
use crate::toolchain::family;

/// A toolchain that a spec has named, and that is now there.
pub struct Arrival {
    pub toolchain: Toolchain,
    pub was_there: bool,
}

/// A release that the channel has.
#[derive(Clone)]
struct Offer {
    toolchain: Toolchain,
    /// The compiler's own package, and then those of its extras that exist for this version.
    packages: Vec<String>,
}

/// Each release of these families that can be installed, the oldest first.
pub fn available(families: &[Family], control: &Control) -> Result<Vec<Toolchain>> {
    let channel = open_channel(control)?;

    let mut toolchains = Vec::new();
    for &family in families {
        let offers = offers(&channel, family)?;
        toolchains.extend(offers.into_iter().map(|offer| offer.toolchain));
    }
    Ok(toolchains)
}

/// Installs what is missing, and tells of each toolchain once it is whole. If a spec names no
/// release, nothing is installed. If all are there already, no connection is opened.
pub fn install(
    specs: &[Spec],
    control: &Control,
    tell: &mut dyn FnMut(Arrival) -> Result<()>,
) -> Result<()> {
    // The channel is dropped first, so that no download goes on into a folder that is removed.
    let folder = Locked::wait(control)?;
    let channel = open_channel(control)?;

    let mut choices = Vec::new();
    for spec in specs {
        choices.extend(choose(&channel, spec)?);
    }

    let mut told = Vec::new();
    for choice in choices {
        // An earlier spec may have brought the same release.
        let present = installed().into_iter().rfind(|one| choice.is_met_by(one));
        let arrival = Arrival {
            was_there: present.is_some(),
            toolchain: match present {
                Some(toolchain) => toolchain,
                None => install_one(&channel, &folder, &choice)?,
            },
        };

        if !told.contains(&arrival.toolchain) {
            told.push(arrival.toolchain.clone());
            tell(arrival)?;
        }
    }
    Ok(())
}

fn open_channel(control: &Control) -> Result<Channel> {
    Channel::new(&config::cache_folder().join("conda"), control)
}

/// One toolchain to have.
struct Choice {
    spec: Spec,
    /// The releases that would do, the best first. There are none if one is installed.
    offers: Vec<Offer>,
}

impl Choice {
    fn is_met_by(&self, toolchain: &Toolchain) -> bool {
        toolchain.family == self.spec.family && self.spec.includes(&toolchain.version)
    }
}

fn choose(channel: &Channel, spec: &Spec) -> Result<Vec<Choice>> {
    if let Some(choices) = installed_choices(spec) {
        return Ok(choices);
    }
    let all = offers(channel, spec.family)?;

    let mut singles: Vec<Spec> = match &spec.wanted {
        Wanted::Release(_) => vec![spec.clone()],
        Wanted::Latest => Vec::from_iter(all.last().map(|offer| offer.toolchain.major_spec())),
        Wanted::Range(..) => {
            let toolchains = all.iter().map(|offer| &offer.toolchain);
            let within = toolchains.filter(|toolchain| spec.includes(&toolchain.version));
            within.map(Toolchain::major_spec).collect()
        }
    };
    singles.dedup();

    let mut choices = Vec::new();
    for single in singles {
        let mut offers = all.clone();
        offers.retain(|offer| single.includes(&offer.toolchain.version));
        // The newest comes first, among those with the most of C++ and the sanitizers.
        offers.reverse();
        offers.sort_by_key(|offer| Reverse(offer.packages.len()));

        // `latest` is not met by an older point release.
        let spec = match (&spec.wanted, offers.first()) {
            (_, None) => continue,
            (Wanted::Latest, Some(best)) => best.toolchain.spec(),
            _ => single,
        };
        choices.push(Choice { spec, offers });
    }

    if choices.is_empty() {
        bail!(not_offered(spec, &all));
    }
    Ok(choices)
}

/// The choices of a spec that needs nothing more than is installed.
fn installed_choices(spec: &Spec) -> Option<Vec<Choice>> {
    let mut present = installed();
    present.retain(|one| one.family == spec.family && spec.includes(&one.version));

    let singles: Vec<Spec> = match &spec.wanted {
        Wanted::Latest => return None,
        Wanted::Release(_) => vec![present.last()?.spec()],
        Wanted::Range(first, last) => {
            let mut majors: Vec<Spec> = present.iter().map(Toolchain::major_spec).collect();
            majors.dedup();

            let distance = last.last()?.checked_sub(*first.last()?)?;
            Some(majors).filter(|majors| majors.len() > distance as usize)?
        }
    };
    let choice = |spec| Choice {
        spec,
        offers: Vec::new(),
    };
    Some(singles.into_iter().map(choice).collect())
}

fn not_offered(spec: &Spec, offers: &[Offer]) -> Problem {
    let range = offers.first().zip(offers.last());
    let hint = match range {
        Some((oldest, newest)) => format!(
            "it has {} to {}; `bloathound toolchain list --available` shows them",
            oldest.toolchain, newest.toolchain.version
        ),
        None => "if you use a mirror, check that it has the compilers".to_owned(),
    };
    Problem::new(format!("conda-forge has no {spec}"), hint)
}

/// The releases of a family, the oldest first. Those such as `17.0.0.rc1` are left out.
fn offers(channel: &Channel, family: Family) -> Result<Vec<Offer>> {
    let package = package_of(family)?;
    let platform = conda::platform()?;
    let on_platform = |name: &str| name.replace(family::Package::PLATFORM, platform);

    let compiler = on_platform(package.compiler);
    let mut versions = channel.versions(&compiler, package.forks)?;
    versions.retain(|version| spec::numbers(version).is_some());
    versions.sort_by_key(|version| version_numbers(version));
    versions.dedup();

    let mut offers: Vec<Offer> = versions
        .into_iter()
        .map(|version| Offer {
            toolchain: Toolchain { family, version },
            packages: vec![compiler.clone()],
        })
        .collect();

    for extra in package.extras.iter().map(|name| on_platform(name)) {
        let versions = channel.versions(&extra, package.forks)?;
        for offer in &mut offers {
            if versions.contains(&offer.toolchain.version) {
                offer.packages.push(extra.clone());
            }
        }
    }
    Ok(offers)
}

fn package_of(family: Family) -> Result<&'static family::Package> {
    let package = family::profile(family).package;
    package.with_context(|| format!("bloathound can't install {family}"))
}

fn install_one(channel: &Channel, folder: &Locked, choice: &Choice) -> Result<Toolchain> {
    let (toolchain, solution) = first_solvable(channel, choice)?;
    if toolchain.folder().exists() {
        return Ok(toolchain);
    }

    let places = Places {
        staging: &folder.partial(&toolchain.name()),
        destination: &toolchain.folder(),
        packages: &folder.partial("packages"),
    };
    channel.install(&toolchain.to_string(), solution, &places)?;

    if folder::programs(&toolchain, places.staging).is_empty() {
        bail!(Problem::new(
            format!("the packages of {toolchain} hold no compiler"),
            "try another release"
        ));
    }

    let adjust = package_of(toolchain.family)?.adjust;
    folder::writing(|| adjust(places.staging, places.destination))?;
    folder.add(&toolchain, places.staging)?;
    Ok(toolchain)
}

/// An old release may have extras that can no longer be installed. It is then taken with fewer.
fn first_solvable(channel: &Channel, choice: &Choice) -> Result<(Toolchain, Solution)> {
    let most = choice.offers.iter().map(|offer| offer.packages.len()).max();
    let forks = package_of(choice.spec.family)?.forks;
    let mut reason = String::new();

    for count in (1..=most.unwrap_or(0)).rev() {
        for offer in &choice.offers {
            let Some(packages) = offer.packages.get(..count) else {
                continue;
            };
            match channel.solve(packages, &offer.toolchain.version, forks)? {
                Ok(solution) => return Ok((offer.toolchain.clone(), solution)),
                Err(why) => reason = why,
            }
        }
    }

    bail!(Problem::new(
        format!("{} can't be installed here: {}", choice.spec, reason.trim()),
        "try another release"
    ))
}
