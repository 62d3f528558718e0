//! `tt -s` and `tt -w`: expressions about a recorded call.

use anyhow::Result;
use sandweft_collect::capture::{ABRIDGED, Access, Failure, Program, Scope, Value, snapshot};
use sandweft_jvm::objects::Objects;
use sandweft_jvm::{Env, Vm};
use sandweft_model::control::calls::MAX_VALUE_BYTES;
use sandweft_model::control::hits::AccessPoint;
use sandweft_model::expression::{Expression, Variable};
use serde_json::{Value as Json, json};

use super::Record;

pub struct Reading {
    vm: Vm,
    program: Program,
}

impl Reading {
    pub fn new(vm: Vm, expression: Expression) -> Self {
        Self { vm, program: Program::new(expression, Access::operator()) }
    }

    pub fn holds(&self, env: &mut Env, record: &Record) -> Result<bool> {
        self.about(env, record, |objects, scope| self.program.test(objects, scope))
    }

    pub fn value(&self, env: &mut Env, record: &Record) -> Result<Json> {
        let value = self.about(env, record, |objects, scope| {
            Ok(snapshot(objects, &self.program.evaluate(objects, scope)?, 1, MAX_VALUE_BYTES as usize))
        })?;
        Ok(serde_json::from_str(&value.to_string().replace(ABRIDGED, ""))?)
    }

    fn about<T>(
        &self,
        env: &mut Env,
        Record { call, values, .. }: &Record,
        read: impl for<'call> FnOnce(&Objects<'call>, &Scope<'_, 'call>) -> Result<T, Failure>,
    ) -> Result<T> {
        let (values, threw) =
            (serde_json::from_str::<Json>(values)?, call.access_point == AccessPoint::AtExceptionExit);
        Ok(Objects::with(self.vm, env, |objects| {
            let copies = [
                (Variable::Params, Value::of_copy(&values["params"])),
                (Variable::Target, Value::of_copy(&values["target"])),
                (Variable::Returned, Value::of_copy(&values["returnObj"])),
                (Variable::Thrown, Value::of_copy(&values["throwExp"])),
                (Variable::Class, Value::of_class_name(&call.class_name)),
                (Variable::Method, Value::of_copy(&json!({"@type": "a method", "name": call.method_name}))),
                (Variable::IsReturn, Value::Bool(!threw)),
                (Variable::IsThrow, Value::Bool(threw)),
            ];
            read(
                objects,
                &Scope { copies: &copies, cost_millis: call.cost.unwrap_or_default(), ..Scope::default() },
            )
        })??)
    }
}
