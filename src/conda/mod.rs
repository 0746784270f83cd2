//! Gets packages from conda-forge, through the `rattler` crates. It knows nothing of compilers.

mod progress;
mod settings;

use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rattler::install::Installer;
use rattler::package_cache::PackageCache;
use rattler_conda_types::{
    GenericVirtualPackage, MatchSpec, ParseStrictness, RepoDataRecord, Subdir,
};
use rattler_repodata_gateway::{Gateway, RepoData};
use rattler_solve::{SolverImpl, SolverTask, resolvo};
use rattler_virtual_packages::{LibC, Linux, VirtualPackage};
use tokio::runtime::Runtime;

use crate::domain::Problem;
use crate::process::Control;
use progress::Progress;
use settings::Settings;

/// How long files that are being unpacked get to end, once their work is dropped.
const SHUTDOWN_TIME: Duration = Duration::from_secs(2);

/// More at once would use up the files that a process may have open.
const OPEN_FILES: usize = 32;
const DOWNLOADS_AT_ONCE: usize = 6;

/// conda's name for this kind of machine, such as `linux-64`.
pub fn platform() -> Result<&'static str> {
    Ok(subdir()?.as_str())
}

fn subdir() -> Result<Subdir> {
    Subdir::current().context("conda-forge has no packages for this kind of machine")
}

/// conda-forge, or the user's mirror of it.
pub struct Channel {
    address: reqwest::Url,
    client: reqwest::Client,
    gateway: Gateway,
    control: Control,
    /// Downloads are tasks that outlive whoever waits for them. So a channel has a runtime of its
    /// own, which ends them all when it is dropped.
    runtime: Option<Runtime>,
}

/// One version of a package can be built in several ways. These are the starts of the names of some.
pub type Variants<'a> = &'a [&'a str];

/// Some packages, with all that they need.
pub struct Solution(Vec<RepoDataRecord>);

/// The folders of one installation.
pub struct Places<'a> {
    /// Where the files are written.
    pub staging: &'a Path,
    /// Where that folder will be moved to. Some packages have this path written into them.
    pub destination: &'a Path,
    /// Where packages are unpacked first. Installations that share it share their files on disk.
    pub packages: &'a Path,
}

impl Channel {
    /// The list of packages is kept in `cache`. No connection is opened yet.
    pub fn new(cache: &Path, control: &Control) -> Result<Self> {
        let settings = Settings::read()?;
        let client = settings.client()?;
        let gateway = Gateway::builder()
            .with_client(client.clone())
            .with_cache_dir(cache)
            .finish();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;

        Ok(Self {
            address: settings.channel()?,
            client,
            gateway,
            control: control.clone(),
            runtime: Some(runtime),
        })
    }

    /// Each version of a package, in no order, and perhaps more than once.
    pub fn versions(&self, package: &str, unwanted: Variants) -> Result<Vec<String>> {
        let found = self.query(&[parse_spec(package)?], Depth::OnlyThese)?;

        Ok(records_but(unwanted, &found)
            .map(|record| record.package_record.version.to_string())
            .collect())
    }

    /// Picks what to install for `packages`, all of one version. The inner error says why they
    /// can't be installed on this machine.
    pub fn solve(
        &self,
        packages: &[String],
        version: &str,
        unwanted: Variants,
    ) -> Result<Result<Solution, String>> {
        let specs: Vec<MatchSpec> = packages
            .iter()
            .map(|package| parse_spec(&format!("{package} =={version}")))
            .collect::<Result<_>>()?;
        let found = self.query(&specs, Depth::WithDependencies)?;

        let task = SolverTask {
            specs,
            virtual_packages: this_system()?,
            ..SolverTask::from_iter([records_but(unwanted, &found)])
        };
        Ok(match resolvo::Solver.solve(task) {
            Ok(solved) => Ok(Solution(solved.records)),
            Err(error) => Err(error.to_string()),
        })
    }

    /// Downloads the packages, checks their hashes and unpacks them. None of their scripts is run.
    /// `name` is what the progress calls them.
    pub fn install(&self, name: &str, solution: Solution, places: &Places) -> Result<()> {
        let Solution(records) = solution;
        let lacks_hash = |record: &&RepoDataRecord| {
            record.package_record.sha256.is_none() && record.package_record.md5.is_none()
        };
        if let Some(record) = records.iter().find(lacks_hash) {
            bail!(Problem::new(
                format!("{} lists no hash for {}", self.host(), record.identifier),
                "use another mirror"
            ));
        }

        let installer = Installer::new()
            .with_download_client(self.client.clone())
            .with_package_cache(PackageCache::new(places.packages))
            .with_alternative_target_prefix(places.destination)
            .with_execute_link_scripts(false)
            .with_io_concurrency_limit(OPEN_FILES)
            .with_max_concurrent_requests(DOWNLOADS_AT_ONCE)
            .with_reporter(Progress::new(name, records.len(), &self.control));

        self.wait_for(installer.install(places.staging, records))?
            .map_err(|error| self.problem(&format!("can't install {name}"), error.into()))?;
        Ok(())
    }

    fn query(&self, specs: &[MatchSpec], depth: Depth) -> Result<Vec<RepoData>> {
        self.control.report("reading the list of packages");
        let channel = rattler_conda_types::Channel::from_url(self.address.clone());
        let query = self
            .gateway
            .query([channel], [subdir()?, Subdir::NoArch], specs.to_vec())
            .recursive(depth == Depth::WithDependencies);

        let found = self
            .wait_for(query.execute())?
            .map_err(|error| self.problem("can't read the list of packages", error.into()))?;
        Ok(found.into_iter().collect())
    }

    /// Fails as soon as the work is cancelled.
    fn wait_for<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let runtime = self.runtime.as_ref().context("the channel is closed")?;

        crate::http::wait_for(runtime, &self.control, work)
    }

    fn problem(&self, what: &str, error: anyhow::Error) -> Problem {
        let host = self.host();
        let reason = crate::http::reason(&error);

        let is_disk_full = error
            .chain()
            .filter_map(|cause| cause.downcast_ref::<io::Error>())
            .any(|cause| cause.kind() == io::ErrorKind::StorageFull);
        let hint = if is_disk_full {
            "free some space, or set XDG_DATA_HOME to another folder"
        } else {
            "you may be offline, or need a proxy or a mirror; what is installed still works"
        };
        Problem::new(format!("{what} from {host}: {reason}"), hint)
    }

    fn host(&self) -> &str {
        self.address.host_str().unwrap_or(self.address.path())
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_timeout(SHUTDOWN_TIME);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    OnlyThese,
    WithDependencies,
}

fn records_but<'a>(
    unwanted: Variants<'a>,
    found: &'a [RepoData],
) -> impl Iterator<Item = &'a RepoDataRecord> {
    let records = found.iter().flat_map(RepoData::iter);

    records.filter(move |record| {
        let variant = record.package_record.build.to_string();
        !unwanted.iter().any(|start| variant.starts_with(start))
    })
}

fn parse_spec(text: &str) -> Result<MatchSpec> {
    Ok(MatchSpec::from_str(text, ParseStrictness::Lenient)?)
}

/// The kernel and the C library, on whose versions packages depend.
fn this_system() -> Result<Vec<GenericVirtualPackage>> {
    let mut parts = vec![VirtualPackage::Unix];
    parts.extend(Linux::current()?.map(VirtualPackage::Linux));
    parts.extend(LibC::current()?.map(VirtualPackage::LibC));

    Ok(parts.into_iter().map(GenericVirtualPackage::from).collect())
}
