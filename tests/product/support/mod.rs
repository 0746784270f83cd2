pub mod home;
pub mod mock;
pub mod sanitize;
pub mod terminal;
