//! The tables in which HotSpot describes its structures, and its other exported symbols.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use super::peek;
use crate::{Error, Result, Vm};

pub struct Layout {
    /// By type and field: an offset, or the address of a static field.
    fields: HashMap<(&'static [u8], &'static [u8]), usize>,
    sizes: HashMap<&'static [u8], usize>,
}

impl Layout {
    pub fn of(vm: Vm) -> Result<&'static Self> {
        static LAYOUT: OnceLock<Layout> = OnceLock::new();
        match LAYOUT.get() {
            Some(layout) => Ok(layout),
            None => Self::read(vm).map(|layout| LAYOUT.get_or_init(|| layout)),
        }
    }

    /// The field of the first of `types` that has it: types are renamed and fields move between releases.
    pub fn field(&self, types: &[&str], field: &str) -> Result<usize> {
        let found =
            types.iter().find_map(|name| self.fields.get(&(name.as_bytes(), field.as_bytes())).copied());
        found.ok_or_else(|| Error::Missing(format!("field {}::{field}", types[0])))
    }

    pub fn size(&self, types: &[&str]) -> Result<usize> {
        let found = types.iter().find_map(|name| self.sizes.get(name.as_bytes()).copied());
        found.ok_or_else(|| Error::Missing(format!("type {}", types[0])))
    }

    fn read(vm: Vm) -> Result<Self> {
        // SAFETY: each of these symbols is a 64-bit number or a pointer.
        let value =
            |name: &str| symbol(vm, &format!("gHotSpotVM{name}")).map(|at| unsafe { peek::<usize>(at) });
        // SAFETY: the offsets that this is given are those of null or static strings.
        let text = |at: usize| unsafe {
            let text = peek::<*const c_char>(at);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes())
        };
        // A table ends with an entry that has no type name.
        let entries = |table: &str| -> Result<_> {
            let (first, stride) = (value(&format!("{table}s"))?, value(&format!("{table}EntryArrayStride"))?);
            let name = value(&format!("{table}EntryTypeNameOffset"))?;
            Ok((first..).step_by(stride).map_while(move |entry| Some((text(entry + name)?, entry))))
        };
        let (name, is_static) = (value("StructEntryFieldNameOffset")?, value("StructEntryIsStaticOffset")?);
        let (offset, address) = (value("StructEntryOffsetOffset")?, value("StructEntryAddressOffset")?);
        let size = value("TypeEntrySizeOffset")?;
        // SAFETY: entries are read at the offsets that the JVM gave for them.
        unsafe {
            let fields = entries("Struct")?.filter_map(|(owner, entry)| {
                let place = if peek::<i32>(entry + is_static) == 0 { offset } else { address };
                Some(((owner, text(entry + name)?), peek(entry + place)))
            });
            let sizes = entries("Type")?.map(|(name, entry)| (name, peek(entry + size)));
            Ok(Self { fields: fields.collect(), sizes: sizes.collect() })
        }
    }
}

/// The address of a symbol of the JVM's library, which a launcher need not have made global.
pub fn symbol(vm: Vm, name: &str) -> Result<usize> {
    let c_name = CString::new(name).unwrap_or_default();
    let mut library = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: the function pointer lies in the JVM's library, which is loaded and stays so.
    let address = unsafe {
        libc::dladdr((**vm.java_vm()).v1_2.GetEnv as *const _, library.as_mut_ptr());
        let handle = libc::dlopen(library.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        libc::dlsym(handle, c_name.as_ptr())
    };
    if address.is_null() { Err(Error::Missing(format!("symbol {name}"))) } else { Ok(address as usize) }
}
