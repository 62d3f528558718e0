//! Reads `configFile`, from a path or a URL.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use sandweft_model::entry::is_url;
use sandweft_tls::{explained, for_ureq, system_authorities};

const MAX_BYTES: u64 = 1 << 20;
const FETCH_TIMEOUT: Duration = Duration::from_secs(2);
/// Between the three attempts.
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(200)];

pub(super) fn read(location: &str) -> Result<String> {
    let attempt = || if is_url(location) { fetch(location) } else { limited(std::fs::File::open(location)?) };
    let mut bytes = attempt();
    for pause in PAUSES {
        if bytes.is_err() {
            std::thread::sleep(pause);
            bytes = attempt();
        }
    }
    let bytes = bytes?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
    let text = String::from_utf8(bytes).ok().context("it is not UTF-8 text; save it as UTF-8")?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).into())
}

fn limited(source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn fetch(url: &str) -> Result<Vec<u8>> {
    let config = ureq::Agent::config_builder()
        .tls_config(for_ureq(system_authorities()))
        // A file from an https URL may grant things, so no redirect may take it over plain HTTP.
        .https_only(url.to_ascii_lowercase().starts_with("https:"))
        .proxy(None)
        .max_redirects(5)
        .http_status_as_error(false)
        .timeout_global(Some(FETCH_TIMEOUT));
    let response = config.build().new_agent().get(url).call();
    let response = response.map_err(|error| anyhow!(explained(error, "SSL_CERT_FILE")))?;
    ensure!(response.status() == 200, "the server answered {}", response.status());
    limited(response.into_body().into_reader())
}
