//! Calls of functions that the program does not define, and so the compiler cannot see into.

use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Access, Type, Variable};
use crate::generate::builtin::writer::{Role, Signature, Writer};

const EXTERNAL_NAMES: &[&str] = &[
    "emit", "notify", "send_out", "record", "consume", "publish", "trace",
];

impl Writer {
    /// One to three calls of the same function: `emit(a, 3);` or `int res = emit(a, 3);`.
    pub(super) fn external_calls(&mut self) {
        let reusable: Vec<Signature> = self
            .externals
            .iter()
            .filter(|external| takes_only_values(external))
            .cloned()
            .collect();
        let callee = self
            .maybe_pick(&reusable, 75)
            .unwrap_or_else(|| self.random_external());

        for _ in 0..self.pick(&[1, 1, 1, 2, 3]) {
            let call = self.call(&callee);
            if let Some(result) = &callee.result {
                self.declare_local(&["res", "ret", "reply"], result.clone(), call);
            } else {
                self.line(format!("{call};"));
            }
        }
    }

    /// `emit(x);` or `emit(&rec);`, so that the work on the variable cannot be dropped.
    pub(super) fn pass_to_external(&mut self, variable: &Variable) {
        let name = &variable.name;
        match &variable.ty {
            Type::Array(element, _) => self.pass_argument(Type::Pointer(element.clone()), name),
            Type::Struct(_) if !self.wants(Feature::ByValue, 80) && self.chance(70) => {
                let pointer = Type::pointer_to(variable.ty.clone());
                self.pass_argument(pointer, &format!("&{name}"));
            }
            ty => self.pass_argument(ty.clone(), name),
        }
    }

    /// `emit("ready");`
    pub(super) fn pass_string(&mut self, string: &str) {
        self.pass_argument(Type::Opaque("const char *".to_owned()), string);
    }

    fn pass_argument(&mut self, ty: Type, argument: &str) {
        let callee = self.external_with(vec![ty], None);
        self.line(format!("{}({argument});", callee.name));
    }

    /// `hook(a);` or `if (hook) hook(a);`, for a new parameter `void (*hook)(int)`.
    pub(super) fn callback_calls(&mut self) {
        let argument_type = self.integer_type();
        let callback = self.local_name(&["hook", "visit"]);
        let declaration = format!("void (*{callback})({argument_type})");
        self.add_opaque_parameter(&callback, declaration, Access::Read);

        for _ in 0..self.between(1..=2) {
            let call = format!("{callback}({});", self.integer_expression(1));
            let tests_for_null = self.between(0..=2) == 0;
            if tests_for_null {
                self.line_if(&callback, call);
            } else {
                self.line(call);
            }
        }
    }

    fn random_external(&mut self) -> Signature {
        let parameter_count = self.pick(&[0, 1, 1, 1, 2, 2, 3, 7]);
        let parameter_types = (0..parameter_count).map(|_| self.value_type()).collect();
        let result = self.chance(35).then(|| self.value_type());
        self.external_with(parameter_types, result)
    }

    /// A type to pass or return by value.
    fn value_type(&mut self) -> Type {
        if self.wants(Feature::ByValue, 55) {
            self.struct_type()
        } else {
            self.scalar_type().into()
        }
    }

    /// The external function with these types, which is declared on first use: `void emit(int);`
    fn external_with(&mut self, parameter_types: Vec<Type>, result: Option<Type>) -> Signature {
        let has_these_types = |external: &&Signature| {
            let types = external.parameters.iter().map(|parameter| &parameter.ty);
            external.result == result && types.eq(&parameter_types)
        };
        if let Some(external) = self.externals.iter().find(has_these_types) {
            return external.clone();
        }

        let unnamed_parameters = parameter_types
            .into_iter()
            .map(|ty| Variable::writable("", ty))
            .collect();
        let external = Signature {
            name: self.global_name(EXTERNAL_NAMES),
            role: Role::Procedure,
            parameters: unnamed_parameters,
            result,
        };

        self.declare_at_file_scope(format!("{};", self.prototype(&external)));
        self.externals.push(external.clone());
        external
    }
}

fn takes_only_values(function: &Signature) -> bool {
    let is_value =
        |parameter: &Variable| matches!(parameter.ty, Type::Scalar(..) | Type::Struct(_));
    function.parameters.iter().all(is_value)
}
