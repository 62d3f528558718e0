//! `attach`

use anyhow::Result;
use sandweft_jvm::Env;
use sandweft_model::control::Attach;

use crate::Session;

pub fn run(session: &mut Session, env: &mut Env, Attach { options }: Attach) -> Result<()> {
    match options.filter(|options| !options.trim().is_empty()) {
        Some(options) => {
            session.diagnosis.host.profile(env, &options)?;
            session.notice("attached; the options are in force")
        }
        None => session.notice("attached"),
    }
}
