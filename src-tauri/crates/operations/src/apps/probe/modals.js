// No host's sandbox allows these. On Windows, Tauri puts its own into every frame, and its `confirm` always counts as yes.
for (const [name, answer] of Object.entries({ alert: undefined, confirm: false, prompt: null })) {
  window[name] = () => {
    console.warn(`The app called ${name}(), which a host's sandbox ignores. Ask within the page.`);
    return answer;
  };
}
