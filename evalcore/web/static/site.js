// A sign-in link carries its token in the fragment, which only this script sees.
function signInFromLink() {
  const form = document.getElementById("sign-in");
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!form || !token) return;
  history.replaceState(null, "", location.pathname);
  form.elements.token.value = token;
  form.submit();
}
signInFromLink();
addEventListener("hashchange", signInFromLink);

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-submit]")) event.target.form.requestSubmit();
});

// A form or button with `data-confirm` asks that question first.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A button with `data-copy` copies the field before it. Over plain HTTP it can only select it.
document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const field = target.previousElementSibling.querySelector("input");
  field.select();
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(field.value);
  target.textContent = "Copied";
});
