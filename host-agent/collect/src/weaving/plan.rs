//! What the advisors want in one class.

use sandweft_weaver::Advice;

pub struct ClassPlan {
    /// The identity hash of the class's loader, or 0 for the boot loader.
    pub loader_hash: u32,
    methods: Vec<Option<MethodPlan>>,
}

#[derive(Default)]
pub struct MethodPlan {
    pub advice: Advice,
    tokens: u8,
    refusal: Option<String>,
}

impl ClassPlan {
    pub(super) fn new(method_count: usize, loader_hash: u32) -> Self {
        Self { loader_hash, methods: std::iter::repeat_with(|| None).take(method_count).collect() }
    }

    /// Marks the method at this position of `Class::methods` as one to weave.
    pub fn method(&mut self, position: usize) -> &mut MethodPlan {
        self.methods[position].get_or_insert_default()
    }

    pub(super) fn into_methods(self) -> impl Iterator<Item = (usize, MethodPlan)> {
        self.methods.into_iter().enumerate().filter_map(|(position, plan)| Some((position, plan?)))
    }
}

impl MethodPlan {
    /// A woven local that no other advisor uses.
    pub fn new_token(&mut self) -> u8 {
        let token = self.tokens;
        match token.checked_add(1) {
            Some(next) => self.tokens = next,
            None => self.refuse(format!("more than {} features want it at once", u8::MAX)),
        }
        token
    }

    /// Leaves the method as it is, and reports it as skipped.
    pub fn refuse(&mut self, reason: String) {
        self.refusal = Some(reason);
    }

    pub(super) fn into_advice(self) -> Result<Advice, String> {
        self.refusal.map_or(Ok(self.advice), Err)
    }
}
