//! Statements on the vector types of GNU C.

use crate::generate::builtin::model::{Access, DOUBLE, FLOAT, I16, Scalar, U8, U16, UINT, UWIDE};
use crate::generate::builtin::writer::Writer;

/// A statement on vectors writes one of the first this many.
const VECTORS_WRITTEN: u32 = 8;

/// A parameter that points to vectors of GNU C.
struct Vectors {
    parameter: String,
    type_name: String,
    lane_type: Scalar,
    lane_count: u32,
}

impl Vectors {
    /// `(vec){a, b, c, d}`
    fn literal(&self, lane: impl FnMut(u32) -> String) -> String {
        let lanes: Vec<String> = (0..self.lane_count).map(lane).collect();
        format!("({}){{{}}}", self.type_name, lanes.join(", "))
    }
}

impl Writer {
    /// `vp[0] = vp[1] + vp[8];`, or another store of a whole vector.
    pub(super) fn vector_stores(&mut self) {
        let vectors = self.new_vector_parameter();
        let lane_type = vectors.lane_type;
        let input_type = if lane_type.is_float() {
            lane_type
        } else {
            self.pick(&[lane_type, U8, I16])
        };

        for _ in 0..self.between(1..=2) {
            let index = self.index_below(VECTORS_WRITTEN);
            let value = self.vector_value(&vectors, input_type);
            self.line(format!("{}[{index}] = {value};", vectors.parameter));
        }
    }

    /// `typedef float vec __attribute__((vector_size(16)));`, and a parameter `vec *vp`.
    fn new_vector_parameter(&mut self) -> Vectors {
        let lane_type = self.pick(&[FLOAT, FLOAT, UINT, UINT, U16, UWIDE, DOUBLE]);
        let bytes = self.pick(&[16, 16, 16, 32]);
        let type_name = self.global_name(&["vec", "lanes"]);
        self.source.types.push(format!(
            "typedef {lane_type} {type_name} __attribute__((vector_size({bytes})));\n"
        ));

        let parameter = self.local_name(&["vp", "vq"]);
        let declaration = format!("{type_name} *{parameter}");
        self.add_opaque_parameter(&parameter, declaration, Access::Write);

        Vectors {
            parameter,
            type_name,
            lane_type,
            lane_count: bytes * 8 / lane_type.bits(),
        }
    }

    fn vector_value(&mut self, vectors: &Vectors, input_type: Scalar) -> String {
        let parameter = &vectors.parameter;
        let source = format!("{parameter}[{}]", self.index_below(VECTORS_WRITTEN));

        match self.between(0..=3) {
            // Arithmetic: `vp[1] + vp[8]`.
            0 => {
                let operator = self.pick(&["+", "*", "-"]);
                let other_index = self.between(VECTORS_WRITTEN..=VECTORS_WRITTEN + 1);
                format!("{source} {operator} {parameter}[{other_index}]")
            }
            // A broadcast: `(vec){a, a, a, a}`.
            1 => {
                let value = self.expression(vectors.lane_type, 0);
                vectors.literal(|_| value.to_string())
            }
            // A shuffle: `(vec){vp[1][3], vp[1][0], …}`.
            2 => {
                let last_lane = vectors.lane_count - 1;
                vectors.literal(|_| format!("{source}[{}]", self.between(0..=last_lane)))
            }
            // A load: `(vec){src[0], src[1], …}`.
            _ => {
                let input = self.input_buffer(input_type, None);
                vectors.literal(|lane| format!("{input}[{lane}]"))
            }
        }
    }
}
