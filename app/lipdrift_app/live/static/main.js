// Starts the page. `state.js` is the place to begin reading.

import "./devices/camera.js";
import "./devices/screen.js";
import "./intent.js";
import { connect } from "./link.js";
import { addressOf } from "./secret.js";
import { state, update, watch } from "./state.js";
import { drawPage } from "./views/page.js";
import { drawContour } from "./views/stage.js";

const route = () => update({ view: location.hash === "#/teach" ? "teach" : "listen" });

// The contour changes with every frame, and nothing else is drawn from it.
watch(() => [state.contour], drawContour);
watch(() => Object.values({ ...state, contour: null }), drawPage);

for (const link of document.querySelectorAll("a[download]")) link.href = addressOf(link.pathname);
addEventListener("hashchange", route);
document.addEventListener("visibilitychange", () => update({ hidden: document.hidden }));
route();
connect();
