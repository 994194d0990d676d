"use strict";
// Where the reader is. The address holds the controls and the card that a link names. The history entry holds which
// folds are open, how long each list is and which link was followed. So a reload or Back redraws the same page, and the
// browser can then restore its own scroll position.

const address = (controls) => `#${new URLSearchParams(controls)}`;
const addressed = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const nothingOpened = () => ({ folds: {}, lengths: {} });

const place = { controls: {}, opened: nothingOpened() };

function keepPlace(how = "replaceState") {
  history[how](place.opened, "", address(place.controls));
}

const withKey = (key) => [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);

// Drawing replaces elements. Each that can have the focus has a key, by which its successor is found.
function keepingFocus(draw, fallback) {
  const before = document.activeElement;
  draw();
  if (before.isConnected) return;
  (withKey(before.dataset.key) ?? fallback).focus({ preventScroll: true });
}
