//! Shows the seat's view, in a window or in a file.

use std::{path::Path, sync::Arc};

use muster_display::{
    Offscreen, Settings, Shot, Window,
    controls::{self, Action, Bindings, Seat},
};
use muster_scene::NoCatalogue;

use crate::{
    Controls, Result, View,
    venue::{Run, lock},
};

pub fn run(title: &str, run: &Run<'_>) -> Result {
    let window = Window::open(title, &Settings::default(), Arc::new(NoCatalogue));
    let window = window.map_err(|why| format!("{why}\n--headless plays with no window"))?;
    window.run(controls::Controls::new(Bindings::default(), Seat::Player), |input, _| {
        if let Some(person) = &mut *lock(&run.person) {
            let turn = person.turn + input.turn();
            *person = Controls { travel: input.travel(), turn, fire: input.held(Action::Attack) };
        }
        Ok((!run.is_over()).then(|| shot(run.view(false))))
    })
}

pub fn photograph(view: View, path: &Path) -> Result {
    Ok(Offscreen::new(&Settings::default(), Arc::new(NoCatalogue))?.draw(&shot(view)).save(path)?)
}

fn shot(view: View) -> Shot {
    Shot { hud: Some(view.hud), ..Shot::new(view.picture, view.viewpoint) }
}
