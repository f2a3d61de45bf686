import { render } from "preact";
import { App } from "./frame/app.tsx";
import { applyTheme } from "./frame/theme.tsx";
import { follow } from "./server/live.ts";
import { takeToken } from "./server/token.ts";

takeToken();
applyTheme();
follow();
render(<App />, document.body);
