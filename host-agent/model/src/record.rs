//! Records as reporters receive them.

/// Defines the record types once, with the list of them all.
macro_rules! record_kinds {
    ($($kind:ident),* $(,)?) => {
        /// A record type. Its name is the file, topic or measurement that its records go to.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum RecordKind { $($kind),* }

        impl RecordKind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => stringify!($kind)),* }
            }
        }
    };
}

record_kinds! {
    ProcessInfo,
    CpuAndMemory,
    ThreadInfo,
    MethodDuration,
    MethodArgument,
    Stacktrace,
    IO,
    AgentStatus,
    ProbeHotSpot,
    ProbeEvent,
    ControlObject,
    ProbeTelemetry,
    CpuSample,
    AllocationSample,
    LockSample,
    GcPause,
}

impl RecordKind {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// Whether its records hold values of the application, which a third-party reporter needs a grant for.
    pub fn carries_application_values(self) -> bool {
        matches!(
            self,
            Self::ProcessInfo
                | Self::MethodArgument
                | Self::ProbeHotSpot
                | Self::ProbeEvent
                | Self::ControlObject
        )
    }
}

/// Records of one type, encoded once and shared by all reporters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    pub kind: RecordKind,
    /// The number of lines.
    pub count: u32,
    /// One compact JSON object per line, each line ended by `\n`.
    pub lines: String,
}

impl Batch {
    /// A batch is closed once it holds this much, so it is at most one record larger.
    pub const TARGET_BYTES: usize = 256 * 1024;
    /// No record is longer, so that any record fits a Kafka message of the default size.
    pub const MAX_RECORD_BYTES: usize = 1_000_000;
}

/// How one plugin is doing. Counts are totals since the agent started.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PluginHealth {
    pub name: String,
    pub state: PluginState,
    pub delivered: u64,
    pub dropped: u64,
    pub queued: u64,
    pub restarts: u64,
    pub cpu_nanos: u64,
    pub memory_bytes: u64,
    pub last_error: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PluginState {
    #[default]
    Starting,
    Running,
    /// Its last call failed, and it is waiting to try again.
    Retrying,
    Disabled,
}
