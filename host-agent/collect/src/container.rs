//! The limits that control groups, version 1 or 2, put on this process.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// Version 1 spells "no limit" as a number near the largest.
const UNLIMITED: u64 = 1 << 62;

pub struct Container {
    mount: PathBuf,
    /// The text of `/proc/self/cgroup`.
    membership: String,
}

impl Container {
    pub fn of_this_process() -> Self {
        Self {
            mount: "/sys/fs/cgroup".into(),
            membership: read_to_string("/proc/self/cgroup").unwrap_or_default(),
        }
    }

    pub fn memory_limit(&self) -> Option<u64> {
        let limit = |group: PathBuf| {
            number(&read(&group, "memory.max").or_else(|| read(&group, "memory.limit_in_bytes"))?)
        };
        self.groups("memory").filter_map(limit).min().filter(|&bytes| bytes < UNLIMITED)
    }

    /// In CPUs.
    pub fn cpu_quota(&self) -> Option<f64> {
        let quota = |group: PathBuf| {
            let (quota, period) = match read(&group, "cpu.max") {
                Some(both) => both.split_once(' ').map(|(quota, period)| (number(quota), number(period)))?,
                None => {
                    (number(&read(&group, "cpu.cfs_quota_us")?), number(&read(&group, "cpu.cfs_period_us")?))
                }
            };
            Some(quota? as f64 / period? as f64)
        };
        self.groups("cpu").filter_map(quota).min_by(f64::total_cmp)
    }

    /// The folders of our group and its parents, whose limits all hold. Inside a container only the
    /// last may exist, since the container's own group is mounted as the root.
    fn groups(&self, controller: &str) -> impl Iterator<Item = PathBuf> {
        let lines = self.membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        lines
            .filter(move |(controllers, _)| {
                controllers.is_empty() || controllers.split(',').any(|name| name == controller)
            })
            .flat_map(|(controllers, path)| {
                let hierarchy = self.mount.join(controllers);
                Path::new(path.trim_start_matches('/')).ancestors().map(move |group| hierarchy.join(group))
            })
    }
}

fn read(group: &Path, file: &str) -> Option<String> {
    read_to_string(group.join(file)).ok()
}

fn number(text: &str) -> Option<u64> {
    text.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(membership: &str, files: &[(&str, &str)]) -> (Option<u64>, Option<f64>) {
        let mount = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = mount.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let container = Container { mount: mount.path().into(), membership: membership.into() };
        (container.memory_limit(), container.cpu_quota())
    }

    #[test]
    fn version_2_takes_the_tightest_limit_of_the_group_and_its_parents() {
        let files = [
            ("pod/memory.max", "1000\n"),
            ("pod/app/memory.max", "max\n"),
            ("pod/cpu.max", "400000 100000\n"),
            ("pod/app/cpu.max", "150000 100000\n"),
        ];
        assert_eq!(limits("0::/pod/app\n", &files), (Some(1000), Some(1.5)));
        assert_eq!(limits("0::/\n", &[("memory.max", "max\n"), ("cpu.max", "max 100000\n")]), (None, None));
    }

    #[test]
    fn version_1_in_a_container_finds_its_group_at_the_root() {
        let membership = "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n";
        let files = |memory, quota| {
            [
                ("memory/memory.limit_in_bytes", memory),
                ("cpu,cpuacct/cpu.cfs_quota_us", quota),
                ("cpu,cpuacct/cpu.cfs_period_us", "100000\n"),
            ]
        };
        assert_eq!(limits(membership, &files("2048\n", "50000\n")), (Some(2048), Some(0.5)));
        assert_eq!(limits(membership, &files("9223372036854771712\n", "-1\n")), (None, None));
    }
}
