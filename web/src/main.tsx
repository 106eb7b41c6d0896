import "./ui/base.css";
import "./ui/controls.css";
import "./ui/content.css";
import { createRoot } from "react-dom/client";
import { stayConnected } from "./engine/connection";
import { App } from "./shell/App";

stayConnected();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
