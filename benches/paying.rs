//! Which toggles make real functions smaller. It prints each family's `paying.txt`.

use anyhow::Result;
use bloathound::domain::{Build, Measure, Program};
use bloathound::judge::screen::Screen;
use bloathound::suite::Suite;
use bloathound::toolchain::{Lab, toggles};

use crate::support::home::Home;

const BUILDS: [&str; 2] = [
    "clang-23 --target=thumbv7em-none-eabi -mcpu=cortex-m4 -mfloat-abi=soft -Oz",
    "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os",
];

/// littlefs is not among them, since `littlefs` measures the advice on it.
const PROJECTS: &str = "libogg monocypher wren expat zlib lua lcms bzip2 lz4 pcre2 tree-sitter";
const FUNCTIONS_OF_EACH: usize = 6;

/// Most toggles change nothing, so this many are tried at once before each is alone.
const GROUP: usize = 5;

pub fn paying() {
    let home = Home::new();
    assert_eq!(home.run(&format!("suite fetch {PROJECTS}")).code, 0);
    let suite = Suite::new(home.path(".cache/bloathound/suite"), Vec::new());
    let lab = Lab::for_tests();

    for build in BUILDS {
        let build = Build::parse(build).unwrap();
        let mut cuts = sample(&lab, &suite, &build);
        let mut sizes = estimates(&lab, &build, &cuts).unwrap().into_iter();
        cuts.retain(|_| sizes.next().flatten().is_some());

        let sizes_with = |flags: &[String]| estimates(&lab, &build.with(flags), &cuts);
        let total = |sizes: Vec<Option<u64>>| sizes.into_iter().sum::<Option<u64>>();
        let plain = sizes_with(&[]).unwrap();

        let listed = toggles::list(&lab, &build).unwrap();
        let advisable: Vec<_> = listed
            .iter()
            .filter(|toggle| toggle.is_advisable())
            .collect();
        let groups: Vec<_> = advisable.chunks(GROUP).collect();

        let totals = lab.map(&groups, |group| {
            let flags: Vec<String> = group
                .iter()
                .flat_map(|toggle| toggle.flags.clone())
                .collect();
            if sizes_with(&flags)? == plain {
                return Ok(Vec::new());
            }
            group
                .iter()
                .map(|toggle| Ok((total(sizes_with(&toggle.flags)?), &toggle.flags)))
                .collect()
        });

        let plain = total(plain);
        let mut paying = totals.unwrap().concat();
        paying.retain(|(size, _)| size.is_some() && *size < plain);
        paying.sort();

        println!(
            "# {build}: {} functions of {} bytes, {} toggles",
            cuts.len(),
            plain.unwrap(),
            advisable.len()
        );
        for (_, flags) in paying {
            println!("{}", Build::quote(flags));
        }
    }
}

/// Some functions of each project, spread evenly over it.
fn sample(lab: &Lab, suite: &Suite, build: &Build) -> Vec<Program> {
    let mut sample = Vec::new();

    for project in suite.projects() {
        let of_units = lab.map(&project.units, |unit| {
            suite.cuts(lab, build, &project, unit)
        });
        let mut cuts = of_units.unwrap().concat();
        cuts.retain(|cut| (1500..6000).contains(&cut.source().len()));

        let step = cuts.len().div_ceil(FUNCTIONS_OF_EACH).max(1);
        sample.extend(cuts.into_iter().step_by(step));
    }
    sample
}

fn estimates(lab: &Lab, build: &Build, cuts: &[Program]) -> Result<Vec<Option<u64>>> {
    let numbers: Vec<usize> = (0..cuts.len()).collect();
    let measure = Measure::default();

    // A toggle that the compiler refuses would have the batch halved down to each function.
    if lab.compile(build, &cuts[0])?.sizes.is_none()
        && lab.compile(build, &cuts[1])?.sizes.is_none()
    {
        return Ok(vec![None; cuts.len()]);
    }

    let mut screen = Screen::new(cuts.iter().collect(), &measure).only_guessing();
    let estimates = screen.estimate(&lab.on_one_core(), build, &numbers)?;
    Ok(estimates.iter().map(|estimate| estimate.size()).collect())
}
