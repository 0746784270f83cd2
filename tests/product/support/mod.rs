pub mod home;
pub mod sanitize;
pub mod terminal;
