//! Tells that a call has ended although its exit was never heard of. That happens in two ways: the stack
//! overflows inside the exit's hook, or a constructor's `super(..)` throws, which no handler may cover.

use std::cmp::Ordering;

use super::{Call, HOOK_FRAMES};

/// Inlining and replaced frames move a nested call up the stack by far less. An overflow leaves far more.
const MARGIN_BYTES: usize = 32 << 10;

/// Where on its thread's stack a call was entered.
#[derive(Clone, Copy)]
pub enum Place {
    Address(usize),
    /// For a constructor. Counting frames is exact, but slow.
    Frames(usize),
}

impl Place {
    /// Whether it is worth asking [`Call::is_outside`], from a hook of the same thread.
    #[inline(always)]
    pub fn is_doubtful(self) -> bool {
        match self {
            Self::Address(outer) => stack_address() > outer + MARGIN_BYTES,
            Self::Frames(_) => true,
        }
    }
}

impl Call<'_, '_> {
    #[inline(always)]
    pub fn place(&self) -> Place {
        let frames = self.binding.is_constructor.then(|| self.objects.frame_count()).flatten();
        frames.map_or(Place::Address(stack_address()), Place::Frames)
    }

    /// Whether the call that this thread entered at `outer` has ended. If `may_share_frame`, the two may be
    /// interceptions of one call.
    #[cold]
    pub fn is_outside(&self, outer: Place, may_share_frame: bool) -> bool {
        match outer {
            // A virtual thread's frames move.
            Place::Address(_) => {
                let thread = self
                    .thread
                    .as_ref()
                    .object()
                    .and_then(|thread| self.objects.class_object_of(thread).ok());
                let class = thread.and_then(|class| self.objects.class_info(class).ok());
                outer.is_doubtful() && class.is_some_and(|class| class.name != "java.lang.VirtualThread")
            }
            Place::Frames(frames) => self.objects.frame_count().is_some_and(|here| match here.cmp(&frames) {
                Ordering::Less => true,
                Ordering::Equal => !may_share_frame,
                Ordering::Greater => {
                    let there = self.objects.caller_name((here - frames) as i32 + HOOK_FRAMES);
                    there.is_ok_and(|method| method != "<init>")
                }
            }),
        }
    }
}

#[inline(always)]
fn stack_address() -> usize {
    let local = 0_u8;
    (&raw const local).addr()
}
