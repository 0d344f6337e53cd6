// Making elements, waiting for them, and reading a click.

function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Resolves with the first truthy value of `test`, which is tried once a frame.
function until(test, seconds = 60) {
  const deadline = performance.now() + 1000 * seconds;
  return new Promise((resolve) => {
    const attempt = () => {
      const value = test();
      if (value || performance.now() > deadline) resolve(value);
      else requestAnimationFrame(attempt);
    };
    attempt();
  });
}

// The link of this kind that was clicked, unless it is to open in another tab or window.
function followedLink({ target, ctrlKey, metaKey, shiftKey }, selector) {
  return ctrlKey || metaKey || shiftKey ? null : target.closest?.(selector);
}

// `navigator.clipboard` is missing over plain http, which is how a class connects.
function copySelection() {
  return document.execCommand("copy");
}
